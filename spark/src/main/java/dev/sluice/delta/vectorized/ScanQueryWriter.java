package dev.sluice.delta.vectorized;

import dev.sluice.delta.stats.ColumnStatsReader;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeSession;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Writes the query of a {@link DeltaFileInput} in a task. Files of one format share a Parquet scan,
 * so the engine never reconciles two schemas, and a plain table is a single bare scan.
 */
final class ScanQueryWriter {
  private final NativeSession session;
  private final String inputName;
  private final DeltaFileInput.Table table;
  private final List<ScanColumn> columns;

  private record GroupKey(ParquetFooter.Format format, boolean hasDeletedRows) {}

  private static final class FileGroup {
    private final List<DataFile> files = new ArrayList<>();
    private long rowCount;
  }

  ScanQueryWriter(
      NativeSession session,
      String inputName,
      DeltaFileInput.Table table,
      List<ScanColumn> columns) {
    this.session = session;
    this.inputName = inputName;
    this.table = table;
    this.columns = columns;
  }

  String writeQuery(List<DataFile> files) {
    if (files.isEmpty()) {
      return writeSelect(column -> ScanSql.writeCast("NULL", column.column().type()))
          + " WHERE false";
    }
    List<ParquetFooter> footers =
        ParquetFooterCache.getInstance()
            .getFooters(
                files.stream().map(DataFile::location).toList(), session.getHadoopConfiguration());
    Map<GroupKey, FileGroup> groups = new LinkedHashMap<>();
    for (int i = 0; i < files.size(); i++) {
      FileGroup group =
          groups.computeIfAbsent(
              new GroupKey(footers.get(i).format(), files.get(i).deletionVector() != null),
              key -> new FileGroup());
      group.files.add(files.get(i));
      group.rowCount += footers.get(i).rowCount();
    }
    List<String> queries = new ArrayList<>();
    groups.forEach((key, group) -> queries.add(writeGroupQuery(key, group, queries.size())));
    return String.join(" UNION ALL ", queries);
  }

  private String writeGroupQuery(GroupKey key, FileGroup group, int groupIndex) {
    ParquetColumnResolver resolver = new ParquetColumnResolver(key.format(), table.settings());
    String select =
        writeSelect(column -> {
          if (column instanceof ScanColumn.Partition partition) {
            return writePartitionValue(partition, group.files, resolver);
          }
          return column instanceof ScanColumn.Stored stored
              ? resolver.writeColumn(stored)
              : resolver.writeVirtualColumn("file_row_number");
        });
    String from = writeFrom(group, resolver);
    checkCalendar(from, resolver.getRebaseConditions());
    if (!key.hasDeletedRows()) {
      return select + from;
    }
    String deletedRowsName = inputName + " deleted rows " + groupIndex;
    DeletedRows.defineTable(session, deletedRowsName, table.path(), group.files);
    return select
        + from
        + DeletedRows.writeAntiJoin(
            deletedRowsName,
            resolver.writeVirtualColumn("file_index"),
            resolver.writeVirtualColumn("file_row_number"));
  }

  private String writeSelect(Function<ScanColumn, String> valueWriter) {
    return columns.isEmpty()
        ? "SELECT true AS has_row"
        : columns.stream()
            .map(column ->
                valueWriter.apply(column)
                    + " AS "
                    + ScanSql.quoteIdentifier(column.column().name()))
            .collect(Collectors.joining(", ", "SELECT ", ""));
  }

  /** Parquet's min/max statistics omit NaN, which is greater than every number. */
  private String writeFrom(FileGroup group, ParquetColumnResolver resolver) {
    return session
            .getLocalPaths(
                group.files.stream().map(DataFile::location).toList(), resolver.getTopLevelNames())
            .stream()
            .map(SqlLiterals::quoteString)
            .collect(Collectors.joining(", ", " FROM read_parquet([", "]"))
        + ", hive_partitioning = false, can_have_nan = true, explicit_cardinality = "
        + group.rowCount
        + ") "
        + ParquetColumnResolver.FILE_ALIAS;
  }

  /** Looks the value up by the file's index, because a scan for each partition does not scale. */
  private String writePartitionValue(
      ScanColumn.Partition partition, List<DataFile> files, ParquetColumnResolver resolver) {
    ScalarType type = partition.column().type();
    Map<String, String> constantsByText = new HashMap<>();
    List<String> constants = new ArrayList<>();
    for (DataFile file : files) {
      constants.add(
          constantsByText.computeIfAbsent(
              file.partitionValues().get(partition.physicalName()),
              text ->
                  ScanSql.writeConstant(
                      ColumnStatsReader.castPartitionValue(text, type, table.settings().timeZone()),
                      type)));
    }
    return constantsByText.size() == 1
        ? constants.get(0)
        : "[%s][%s + 1]"
            .formatted(String.join(", ", constants), resolver.writeVirtualColumn("file_index"));
  }

  /** The statistics in the footers answer this query, except for INT96 timestamps. */
  private void checkCalendar(String from, List<String> rebaseConditions) {
    for (String condition : rebaseConditions) {
      if (!session
          .queryMetadata("SELECT 1" + from + " WHERE " + condition + " LIMIT 1")
          .isEmpty()) {
        throw new NativeEngineException(
            "Only Spark can read a data file of "
                + table.displayName()
                + ": it has a date before 1582-10-15 or a timestamp before 1900-01-01, which may be"
                + " in the legacy calendar.");
      }
    }
  }
}
