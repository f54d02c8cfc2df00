package dev.sluice.differential;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.TestStorage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Creates one Delta table with random rows, table features and history. */
final class DeltaTableGenerator {
  private static final String WRITER_VERSION_KEY = "parquet.writer.version";

  private enum Feature {
    DELETION_VECTORS,
    PARTITIONS,
    COLUMN_MAPPING,
    ADDED_COLUMNS,
    TYPE_WIDENING,
    TIME_TRAVEL,
    SHALLOW_CLONE
  }

  /**
   * A created table.
   *
   * @param reference the table's text in a FROM clause
   */
  record DeltaTable(TableGenerator.Table description, String reference) {}

  private final SparkSession session;
  private final Random random;
  private final Path directory;
  private final Set<Feature> features = EnumSet.noneOf(Feature.class);
  private final List<String> history = new ArrayList<>();
  private final Map<String, List<String>> literals = new HashMap<>();

  /** The type of each column of the table's current schema. */
  private final Map<ColumnSpec, String> columnTypes = new LinkedHashMap<>();

  /** The columns that a feature affects. */
  private final Set<ColumnSpec> affectedColumns = new LinkedHashSet<>();

  /** The engine falls back on some extreme values, which would hide its result for the others. */
  private final boolean hasExtremeValues;

  private final int largeFileRowCount;
  private List<ColumnSpec> partitionColumns = List.of();
  private String table;
  private int rowCount;

  /**
   * Any three consecutive values of {@code tableIndex} cover all features. If {@code
   * largeFileRowCount} is positive, one file has that many rows.
   */
  DeltaTableGenerator(
      SparkSession session, Random random, Path directory, long tableIndex, int largeFileRowCount) {
    this.largeFileRowCount = largeFileRowCount;
    this.session = session;
    this.random = random;
    this.directory = directory;
    hasExtremeValues = tableIndex % 2 == 0;
    table = formatTableName("original");
    for (Feature feature : Feature.values()) {
      if (Math.floorMod(tableIndex + feature.ordinal(), 3) == 0 || random.nextInt(4) == 0) {
        features.add(feature);
      }
    }
    session.conf().set("spark.sql.session.timeZone", "UTC");
    session.conf().set(SluiceConf.NATIVE_ENABLED.key(), false);
  }

  DeltaTable createTable(String name) {
    DeltaColumns.ALL.forEach(column -> columnTypes.put(column, column.sparkType()));
    partitionColumns =
        chooseColumns(
            Feature.PARTITIONS,
            1 + random.nextInt(2),
            column -> DeltaColumns.PARTITION_CANDIDATES.contains(column.name()));
    List<ColumnSpec> addedColumns = chooseColumns(Feature.ADDED_COLUMNS, 3, _ -> true);
    List<ColumnSpec> widenedColumns =
        chooseColumns(Feature.TYPE_WIDENING, 2, column -> !column.declarations().isEmpty());
    List<ColumnSpec> replacedColumns = chooseColumns(Feature.COLUMN_MAPPING, 1, _ -> true);
    addedColumns.forEach(columnTypes::remove);
    widenedColumns.forEach(column -> columnTypes.put(column, chooseElement(column.declarations())));

    boolean isFirstFileLarge = largeFileRowCount > 0 && random.nextInt(3) == 0;
    writeFirstVersion(generateRows(isFirstFileLarge));
    for (ColumnSpec column : widenedColumns) {
      alterTable("ALTER COLUMN " + column.name() + " TYPE " + column.sparkType());
      columnTypes.put(column, column.sparkType());
    }
    // The first files then contain a physical column that had the same logical name.
    replacedColumns.forEach(column -> alterTable("RENAME COLUMN " + column.name() + " TO renamed"));
    DeltaColumns.ALL.forEach(column -> columnTypes.put(column, column.sparkType()));
    appendRows(generateRows(largeFileRowCount > 0 && !isFirstFileLarge));
    if (features.contains(Feature.DELETION_VECTORS)) {
      deleteRows();
    }
    if (features.contains(Feature.SHALLOW_CLONE)) {
      // A clone has a checkpoint, whose version 2 strings Spark 4.3.0's vectorized reader corrupts.
      session.conf().unset(WRITER_VERSION_KEY);
      String original = table;
      table = formatTableName("clone");
      executeSql("CREATE TABLE " + table + " SHALLOW CLONE " + original);
    }
    String reference = table;
    if (features.contains(Feature.TIME_TRAVEL)) {
      Row lastCommit = session.sql("DESCRIBE HISTORY " + table + " LIMIT 1").head();
      reference += " VERSION AS OF " + lastCommit.getAs("version");
      appendRows(generateRows(false));
    }
    history.add("read as " + reference);
    List<String> affectedNames = affectedColumns.stream().map(ColumnSpec::name).toList();
    return new DeltaTable(
        new TableGenerator.Table(
            name,
            affectedNames.isEmpty() ? List.of("v") : affectedNames,
            literals,
            name + " " + features + ": " + String.join("; ", history)),
        reference);
  }

  private void writeFirstVersion(Dataset<Row> rows) {
    String partitionClause =
        partitionColumns.isEmpty()
            ? ""
            : partitionColumns.stream()
                .map(ColumnSpec::name)
                .collect(Collectors.joining(", ", " PARTITIONED BY (", ")"));
    rows.createOrReplaceTempView("first_rows");
    executeSql(
        """
        CREATE TABLE %s USING delta%s TBLPROPERTIES (delta.enableDeletionVectors = %s, \
        delta.enableTypeWidening = %s, delta.columnMapping.mode = '%s', \
        'delta.feature.timestampNtz' = 'supported') AS TABLE first_rows\
        """
            .formatted(
                table,
                partitionClause,
                features.contains(Feature.DELETION_VECTORS),
                features.contains(Feature.TYPE_WIDENING),
                features.contains(Feature.COLUMN_MAPPING)
                    ? chooseElement(List.of("name", "id"))
                    : "none"));
  }

  private void appendRows(Dataset<Row> rows) {
    rows.write()
        .format("delta")
        .mode("append")
        .option("mergeSchema", true)
        .save(table.substring(table.indexOf('`') + 1, table.length() - 1));
    history.add("append up to id " + (rowCount - 1));
  }

  private void deleteRows() {
    executeSql("DELETE FROM %s WHERE id %% 4 = %d".formatted(table, random.nextInt(4)));
  }

  /** Returns new rows with the table's current types, and chooses the format of their files. */
  private Dataset<Row> generateRows(boolean isLargeFile) {
    setWriterOption("spark.sql.parquet.outputTimestampType", "INT96", "TIMESTAMP_MICROS");
    setWriterOption("spark.sql.parquet.writeLegacyFormat", "false", "false", "true");
    setWriterOption("spark.sql.parquet.compression.codec", "snappy", "zstd", "uncompressed");
    setWriterOption(WRITER_VERSION_KEY, "v1", "v2");
    StructType schema = new StructType().add("id", DataTypes.IntegerType, false);
    List<String> selectItems = new ArrayList<>(List.of("id"));
    List<List<String>> valuesByColumn = new ArrayList<>();
    int newRowCount = isLargeFile ? largeFileRowCount : 4 + random.nextInt(7);
    for (ColumnSpec column : columnTypes.keySet()) {
      schema = schema.add(column.name(), DataTypes.StringType);
      selectItems.add(
          "try_cast(%1$s AS %2$s) AS %1$s".formatted(column.name(), columnTypes.get(column)));
      valuesByColumn.add(generateValues(column, newRowCount, isLargeFile));
    }
    List<Row> rows = new ArrayList<>();
    for (int rowIndex = 0; rowIndex < newRowCount; rowIndex++) {
      List<Object> row = new ArrayList<>(List.of(rowCount++));
      for (List<String> values : valuesByColumn) {
        row.add(values.get(rowIndex));
      }
      rows.add(RowFactory.create(row.toArray()));
    }
    Dataset<Row> result =
        session.createDataFrame(rows, schema).selectExpr(selectItems.toArray(String[]::new));
    return isLargeFile ? result.coalesce(1) : result;
  }

  /** Returns a column's values as text. The engine has separate code for vectors without NULL. */
  private List<String> generateValues(ColumnSpec column, int valueCount, boolean isLargeFile) {
    List<String> choices = new ArrayList<>(getValues(column));
    if (isLargeFile) {
      // With every boundary value, nearly every expression would overflow in some row.
      Collections.shuffle(choices, random);
      choices =
          choices.subList(
              0, partitionColumns.contains(column) ? 1 : Math.ceilDiv(2 * choices.size(), 3));
    }
    boolean allowsNull =
        !isLargeFile || (!partitionColumns.contains(column) && random.nextBoolean());
    // Without an offset, a constant would depend on the time zone of its query.
    String suffix = column.sparkType().equals("TIMESTAMP") ? "Z" : "";
    List<String> values = new ArrayList<>();
    while (values.size() < valueCount) {
      values.add(allowsNull && random.nextInt(7) == 0 ? null : chooseElement(choices) + suffix);
    }
    values.stream()
        .distinct()
        .map(value -> value == null ? "NULL" : TableGenerator.toSparkLiteral(value))
        .map(text -> "CAST(" + text + " AS " + column.sparkType() + ")")
        .forEach(literals.computeIfAbsent(column.name(), _ -> new ArrayList<>())::add);
    return values;
  }

  private List<String> getValues(ColumnSpec column) {
    return column.values().stream()
        .filter(value ->
            hasExtremeValues
                || switch (column.kind()) {
                  case DATE, TIMESTAMP -> value.matches("(197|20).*");
                  case NUMBER -> value.matches("-?\\d{1,10}(\\.\\d+)?");
                  default -> true;
                })
        .toList();
  }

  /** Returns columns that no other feature affects, or none if the table lacks {@code feature}. */
  private List<ColumnSpec> chooseColumns(
      Feature feature, int columnCount, Predicate<ColumnSpec> filter) {
    List<ColumnSpec> candidates =
        new ArrayList<>(DeltaColumns.ALL.stream().filter(filter).toList());
    candidates.removeAll(affectedColumns);
    Collections.shuffle(candidates, random);
    List<ColumnSpec> columns = candidates.subList(0, features.contains(feature) ? columnCount : 0);
    affectedColumns.addAll(columns);
    return columns;
  }

  private void setWriterOption(String key, String... values) {
    session.conf().set(key, chooseElement(List.of(values)));
  }

  private void alterTable(String action) {
    executeSql("ALTER TABLE " + table + " " + action);
  }

  private void executeSql(String sql) {
    history.add(sql.replace(table, "%"));
    session.sql(sql);
  }

  private String formatTableName(String subdirectory) {
    return "delta.`" + TestStorage.getLocation(directory.resolve(subdirectory)) + "`";
  }

  private <T> T chooseElement(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
