package dev.sluice.procedure;

import static dev.sluice.procedure.ProcedureArguments.createOptionalParameter;
import static org.apache.spark.sql.types.DataTypes.StringType;

import dev.sluice.diff.RowOutcome;
import dev.sluice.diff.TableComparator;
import dev.sluice.diff.TableDiff;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.TableTasks;
import dev.sluice.tablepair.TablePair;
import dev.sluice.tablepair.TablePairs;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The procedure {@code sys.diff}. */
final class DiffProcedure {
  /** Planning dominates the comparison of a small table, so several tables run at once. */
  private static final int MAX_THREADS = 4;

  private static final StructType RESULT_SCHEMA =
      StructType.fromDDL(
          "table_name STRING, rows_missing BIGINT, rows_extra BIGINT, rows_different BIGINT, schema_differences STRING,"
              + " sample_keys STRING, rows_equal BIGINT, status STRING, error STRING");
  private static final Logger LOG = LoggerFactory.getLogger(DiffProcedure.class);

  private DiffProcedure() {}

  static SystemProcedure create() {
    return new SystemProcedure(
        "diff",
        "Compares two tables, or the tables of two schemas, row by row",
        List.of(
            ProcedureParameter.in("source", StringType).comment("A table or a schema").build(),
            ProcedureParameter.in("target", StringType).comment("A table or a schema").build(),
            createOptionalParameter(
                "tables", StringType, "NULL", "Names or * patterns, separated by commas"),
            createOptionalParameter(
                "key_columns", StringType, "NULL", "The columns that identify a row")),
        RESULT_SCHEMA,
        DiffProcedure::compareTables);
  }

  private static List<Row> compareTables(SparkSession session, Row arguments) {
    List<String> keyColumns = ProcedureArguments.parseKeyColumns(arguments.getString(3));
    TablePairs tables =
        TablePairs.resolve(
            session, arguments.getString(0), arguments.getString(1), arguments.getString(2));
    TableComparator comparator = new TableComparator(session, keyColumns, tables.isSingleTable());
    return ParallelTasks.map(
        tables.pairs(), MAX_THREADS, pair -> compareTable(comparator, tables, pair));
  }

  private static Row compareTable(TableComparator comparator, TablePairs tables, TablePair pair) {
    if (pair.error().isPresent()) {
      return toErrorRow(pair, pair.error().get());
    }
    String progress =
        "Comparing %s%s"
            .formatted(
                pair.target(),
                tables.isSingleTable()
                    ? ""
                    : " (%s of %s)"
                        .formatted(tables.pairs().indexOf(pair) + 1, tables.pairs().size()));
    try {
      return toResultRow(
          pair,
          TableTasks.runWithProgress(
              comparator.session(), progress, () -> comparator.compare(pair)));
    } catch (Exception | AssertionError e) { // Delta validates a log with assertions.
      TableTasks.rethrowIfCancelled(comparator.session(), e);
      if (tables.isSingleTable()) {
        throw e;
      }
      LOG.info("Cannot compare {}", pair.target(), e);
      return toErrorRow(pair, e);
    }
  }

  private static Row toResultRow(TablePair pair, TableDiff diff) {
    return RowFactory.create(
        pair.target().toString(),
        diff.getRowCount(RowOutcome.MISSING),
        diff.getRowCount(RowOutcome.EXTRA),
        diff.getRowCount(RowOutcome.DIFFERENT),
        joinPhrases(diff.schemaDifferences()),
        joinPhrases(diff.sampleKeys()),
        diff.getRowCount(RowOutcome.EQUAL),
        diff.isEqual() ? "equal" : "different",
        null);
  }

  private static @Nullable String joinPhrases(List<String> phrases) {
    return phrases.isEmpty() ? null : String.join("; ", phrases);
  }

  private static Row toErrorRow(TablePair pair, Throwable failure) {
    return RowFactory.create(
        pair.target().toString(),
        null,
        null,
        null,
        null,
        null,
        null,
        "failed",
        TableTasks.formatErrorWithCondition(failure));
  }
}
