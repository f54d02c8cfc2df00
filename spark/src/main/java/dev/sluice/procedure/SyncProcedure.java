package dev.sluice.procedure;

import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.DoubleType;
import static org.apache.spark.sql.types.DataTypes.LongType;
import static org.apache.spark.sql.types.DataTypes.StringType;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.delta.sync.SyncOptions;
import dev.sluice.delta.sync.SyncResult;
import dev.sluice.delta.sync.SyncRunner;
import dev.sluice.interop.TableTasks;
import dev.sluice.tablepair.TablePairs;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** The procedure {@code sys.sync}. */
final class SyncProcedure {
  private static final StructType RESULT_SCHEMA =
      new StructType()
          .add("table_name", StringType)
          .add("status", StringType)
          .add("rows_inserted", LongType)
          .add("rows_updated", LongType)
          .add("rows_deleted", LongType)
          .add("rows_fetched", LongType)
          .add("schema_changes", StringType)
          .add("version", LongType)
          .add("seconds", DoubleType)
          .add("error", StringType);

  private SyncProcedure() {}

  static SystemProcedure create() {
    return new SystemProcedure(
        "sync",
        "Makes Delta tables exact copies of a table or of a schema's tables",
        List.of(
            ProcedureParameter.in("source", StringType)
                .comment("A schema, a table or a view")
                .build(),
            ProcedureParameter.in("target", StringType)
                .comment("A schema or a table of a lakehouse")
                .build(),
            ProcedureArguments.createOptionalParameter(
                "tables", StringType, "NULL", "Names or * patterns, separated by commas"),
            ProcedureArguments.createOptionalParameter(
                "key_columns",
                StringType,
                "NULL",
                "The key of a table or a view that declares none"),
            ProcedureArguments.createOptionalParameter(
                "deletes",
                StringType,
                "'apply'",
                "apply, or mark to keep a deleted row and set _deleted_at"),
            ProcedureArguments.createOptionalParameter(
                "allow_mass_delete",
                BooleanType,
                "false",
                "Allow a table to lose over half of its rows"),
            ProcedureArguments.createOptionalParameter(
                "full", BooleanType, "false", "Compare every row, regardless of the stored state"),
            ProcedureArguments.createOptionalParameter(
                "dry_run", BooleanType, "false", "Report the changes without making them")),
        RESULT_SCHEMA,
        SyncProcedure::syncTables);
  }

  private static List<Row> syncTables(SparkSession session, Row arguments) {
    DeltaSupport.requireDelta("Sync");
    SyncOptions options =
        new SyncOptions(
            ProcedureArguments.parseKeyColumns(arguments.getString(3)),
            parseMarksDeletes(arguments.getString(4)),
            ProcedureArguments.getBoolean(arguments, 5, "allow_mass_delete"),
            ProcedureArguments.getBoolean(arguments, 6, "full"),
            ProcedureArguments.getBoolean(arguments, 7, "dry_run"));
    TablePairs tables =
        TablePairs.resolve(
            session, arguments.getString(0), arguments.getString(1), arguments.getString(2));
    return SyncRunner.syncTables(session, tables, options).stream()
        .map(SyncProcedure::toRow)
        .toList();
  }

  private static boolean parseMarksDeletes(@Nullable String deletes) {
    if (!"apply".equalsIgnoreCase(deletes) && !"mark".equalsIgnoreCase(deletes)) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "deletes must be 'apply' or 'mark', but is '%s'.".formatted(deletes));
    }
    return "mark".equalsIgnoreCase(deletes);
  }

  private static Row toRow(SyncResult result) {
    SyncResult.RowCounts rowCounts = result.rowCounts();
    return RowFactory.create(
        result.tableName(),
        result.status().name().toLowerCase(Locale.ROOT),
        rowCounts.inserted(),
        rowCounts.updated(),
        rowCounts.deleted(),
        rowCounts.fetched(),
        result.schemaChanges().isEmpty() ? null : String.join("; ", result.schemaChanges()),
        result.version().isPresent() ? result.version().getAsLong() : null,
        Math.round(result.seconds() * 1000) / 1000.0,
        result.failure().map(TableTasks::formatErrorWithCondition).orElse(null));
  }
}
