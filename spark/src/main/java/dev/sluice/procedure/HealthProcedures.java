package dev.sluice.procedure;

import static dev.sluice.procedure.ProcedureArguments.createOptionalParameter;
import static dev.sluice.procedure.ProcedureArguments.getBoolean;
import static org.apache.spark.sql.types.DataTypes.BooleanType;
import static org.apache.spark.sql.types.DataTypes.StringType;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.units.ByteSize;
import dev.sluice.delta.maintenance.DeltaTableRef;
import dev.sluice.delta.maintenance.MaintenanceRunner;
import dev.sluice.delta.maintenance.MultiTableExecutor;
import dev.sluice.delta.maintenance.TableHealthCheck;
import dev.sluice.health.HealthFinding;
import dev.sluice.health.MultipartIdentifierParser;
import dev.sluice.health.RewriteBudget;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;

/** The procedures that check and maintain tables. */
final class HealthProcedures {
  private static final ProcedureParameter TARGET =
      ProcedureParameter.in("target", StringType)
          .comment("Tables, schemas, catalogs or delta.`path`s, separated by commas")
          .build();
  private static final ProcedureParameter COLUMNS =
      createOptionalParameter(
          "columns", StringType, "NULL", "Columns whose overlap is to be measured");

  private static final ProcedureParameter VERIFY_FILES =
      createOptionalParameter(
          "verify_files",
          BooleanType,
          "false",
          "Also check that every file exists with the size that the Delta log records");

  private HealthProcedures() {}

  static List<SystemProcedure> createProcedures() {
    return List.of(
        new SystemProcedure(
            "sp_get_table_health_metrics",
            "A Delta table's files, rows and most severe anomaly, from its log",
            List.of(ProcedureParameter.in("table_name", StringType).build()),
            HealthResultSchemas.METRICS,
            HealthProcedures::getTableMetrics),
        new SystemProcedure(
            "table_health",
            "Every finding, with its evidence and its remediation",
            List.of(TARGET, COLUMNS, VERIFY_FILES),
            HealthResultSchemas.FINDINGS,
            HealthProcedures::listFindings),
        new SystemProcedure(
            "table_report",
            "A row for each table, with its metrics, its findings and its files' ranges",
            List.of(
                TARGET,
                COLUMNS,
                createOptionalParameter(
                    "key_ranges", BooleanType, "true", "Whether to read the ranges"),
                VERIFY_FILES),
            HealthResultSchemas.REPORT,
            HealthProcedures::createReports),
        new SystemProcedure(
            "maintain",
            "Checks tables, and applies the remediation of each finding",
            List.of(
                TARGET,
                createOptionalParameter(
                    "dry_run",
                    BooleanType,
                    "false",
                    "Report the planned actions without running them"),
                createOptionalParameter(
                    "budget",
                    StringType,
                    "NULL",
                    "The maximum number of bytes to rewrite, such as 50GB"),
                createOptionalParameter(
                    "vacuum",
                    BooleanType,
                    "false",
                    "Also delete unused files that are past retention")),
            HealthResultSchemas.OUTCOMES,
            HealthProcedures::maintainTables));
  }

  private static List<Row> getTableMetrics(SparkSession session, Row arguments) {
    return new MaintenanceTargetResolver(session)
        .resolveSingleTable(arguments.getString(0))
        .checkTables(
            List.of(),
            (table, healthCheck) -> HealthResultSchemas.toMetricsRow(healthCheck.computeMetrics()),
            (table, errorMessage) -> {
              throw new SluiceException(ErrorCondition.MAINTENANCE_FAILED, errorMessage);
            });
  }

  private static List<Row> listFindings(SparkSession session, Row arguments) {
    boolean verifyFiles = getBoolean(arguments, 2, "verify_files");
    MultiTableExecutor executor =
        new MaintenanceTargetResolver(session).resolveTables(arguments.getString(0));
    return checkTables(
            executor,
            arguments,
            (table, healthCheck) ->
                HealthResultSchemas.toFindingRows(table, getFindings(healthCheck, verifyFiles)),
            HealthResultSchemas::toFindingErrorRows)
        .stream()
        .flatMap(List::stream)
        .toList();
  }

  private static List<Row> createReports(SparkSession session, Row arguments) {
    MultiTableExecutor executor =
        new MaintenanceTargetResolver(session).resolveTables(arguments.getString(0));
    boolean includeRanges = getBoolean(arguments, 2, "key_ranges");
    boolean verifyFiles = getBoolean(arguments, 3, "verify_files");
    return checkTables(
        executor,
        arguments,
        (table, healthCheck) ->
            HealthResultSchemas.toReportRow(
                table,
                executor.isSingleTable(),
                healthCheck,
                getFindings(healthCheck, verifyFiles),
                includeRanges),
        HealthResultSchemas::toReportErrorRow);
  }

  private static List<HealthFinding> getFindings(
      TableHealthCheck healthCheck, boolean verifyFiles) {
    List<HealthFinding> findings =
        new ArrayList<>(verifyFiles ? healthCheck.verifyFiles() : List.of());
    findings.addAll(healthCheck.computeFindings());
    return findings;
  }

  private static <T> List<T> checkTables(
      MultiTableExecutor executor,
      Row arguments,
      BiFunction<DeltaTableRef, TableHealthCheck, T> resultMapper,
      BiFunction<DeltaTableRef, String, T> errorMapper) {
    List<List<String>> columns =
        arguments.isNullAt(1)
            ? List.of()
            : MultipartIdentifierParser.parse(arguments.getString(1), "column");
    Set<List<String>> foundColumns = ConcurrentHashMap.newKeySet();
    AtomicInteger checkedCount = new AtomicInteger();
    List<T> reports =
        executor.checkTables(
            columns,
            (table, healthCheck) -> {
              checkedCount.incrementAndGet();
              columns.stream().filter(healthCheck::hasColumn).forEach(foundColumns::add);
              return resultMapper.apply(table, healthCheck);
            },
            errorMapper);
    for (List<String> column : columns) {
      // An unreadable table may have the column.
      if (!foundColumns.contains(column) && checkedCount.get() == reports.size()) {
        throw new SluiceException(
            ErrorCondition.COLUMN_NOT_FOUND,
            "No table of the target has a column '%s' of an atomic type."
                .formatted(String.join(".", column)));
      }
    }
    return reports;
  }

  private static List<Row> maintainTables(SparkSession session, Row arguments) {
    boolean dryRun = getBoolean(arguments, 1, "dry_run");
    boolean vacuum = getBoolean(arguments, 3, "vacuum");
    long budgetBytes =
        arguments.isNullAt(2)
            ? Long.MAX_VALUE
            : ByteSize.parse(arguments.getString(2))
                .orElseThrow(() ->
                    new SluiceException(
                        ErrorCondition.INVALID_ARGUMENT,
                        "The budget '%s' is not a size, such as 50GB."
                            .formatted(arguments.getString(2))));
    return MaintenanceRunner.runMaintenance(
            new MaintenanceTargetResolver(session).resolveTables(arguments.getString(0)),
            new RewriteBudget(budgetBytes),
            dryRun,
            vacuum)
        .stream()
        .map(HealthResultSchemas::toOutcomeRow)
        .toList();
  }
}
