package dev.sluice.differential;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * Creates a table or view at a source, and a local copy that is never read through Sluice. The copy
 * is built from the same values; those that the server computes or decodes come from plain JDBC.
 */
final class TableGenerator {
  /** The rows before this index satisfy NOT NULL in every layout. */
  private static final int FIRST_UNCHECKED_ROW = 4;

  private static final List<Layout> POSTGRESQL_LAYOUTS =
      List.of(
          Layout.TABLE,
          Layout.VIEW,
          Layout.FOREIGN_PARTITION,
          Layout.TABLE,
          Layout.NOT_VALID,
          Layout.VIEW,
          Layout.FOREIGN,
          Layout.TABLE,
          Layout.VIEW,
          Layout.TABLE,
          Layout.INHERITED);
  private static final List<Layout> MYSQL_LAYOUTS =
      List.of(Layout.TABLE, Layout.VIEW, Layout.TABLE, Layout.HASH_PARTITIONED, Layout.VIEW);

  /** The storage layout of a table. */
  private enum Layout {
    TABLE,
    VIEW,
    HASH_PARTITIONED,
    FOREIGN_PARTITION,
    FOREIGN,
    NOT_VALID,
    INHERITED;

    boolean enforcesNotNull() {
      return this == TABLE || this == VIEW || this == HASH_PARTITIONED;
    }
  }

  /**
   * A created table, as the query generators see it.
   *
   * @param edgeCaseColumns the columns that are computed, in a legacy character set, or have an
   *     unenforced NOT NULL constraint
   * @param literals each column's values, as Spark SQL
   * @param definition the statements that created the table, without its rows
   */
  record Table(
      String name,
      List<String> edgeCaseColumns,
      Map<String, List<String>> literals,
      String definition) {}

  private final GeneratedDatabase database;
  private final Random random;
  private final List<ColumnSpec> columns;
  private final SparkSession remoteSession;
  private final SparkSession localSession;

  TableGenerator(
      GeneratedDatabase database,
      Random random,
      SparkSession remoteSession,
      SparkSession localSession) {
    this.database = database;
    this.random = random;
    this.columns = ColumnSpec.getColumns(database.testDatabase().type());
    this.remoteSession = remoteSession;
    this.localSession = localSession;
  }

  /** Consecutive values of {@code layoutIndex} cycle through the layouts. */
  Table createTable(String name, long layoutIndex) {
    Layout layout =
        GeneratedDatabase.getCyclicElement(
            database.isPostgresql() ? POSTGRESQL_LAYOUTS : MYSQL_LAYOUTS, layoutIndex);
    Set<ColumnSpec> notNullColumns =
        columns.stream().filter(_ -> random.nextInt(5) == 0).collect(Collectors.toSet());
    List<Map<String, String>> expectedRows = new ArrayList<>();
    List<String> tuples = new ArrayList<>();
    for (int id = 0, rowCount = 6 + random.nextInt(12); id < rowCount; id++) {
      Map<String, String> expected = new HashMap<>(Map.of("id", Integer.toString(id)));
      StringBuilder tuple = new StringBuilder("(" + id);
      for (ColumnSpec column : columns) {
        boolean allowsNull =
            !notNullColumns.contains(column)
                || (id >= FIRST_UNCHECKED_ROW && !layout.enforcesNotNull());
        String[] value =
            (allowsNull && random.nextInt(7) == 0 ? "NULL" : chooseElement(getValues(column)))
                .split("=>", -1);
        tuple.append(", ").append(toSourceLiteral(value[0], column));
        expected.put(column.name(), value[value.length - 1]);
      }
      tuples.add(tuple + ")");
      expectedRows.add(expected);
    }
    Optional<ViewGenerator> view =
        layout == Layout.VIEW
            ? Optional.of(new ViewGenerator(database.isPostgresql(), random))
            : Optional.empty();
    String definition =
        createDefinition(name, layout, notNullColumns)
            + view.map(viewGenerator ->
                    "; " + viewGenerator.createStatement(name, name + "_rows", columns))
                .orElse("");
    database
        .testDatabase()
        .execute(
            (database.isPostgresql() ? "" : "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; ")
                + database.createSetTimeZone("+00:00")
                + "; "
                + definition
                    .replace(
                        "/*first rows*/", String.join(", ", tuples.subList(0, FIRST_UNCHECKED_ROW)))
                    .replace(
                        "/*other rows*/",
                        String.join(", ", tuples.subList(FIRST_UNCHECKED_ROW, tuples.size()))));
    Predicate<ColumnSpec> isComputed =
        column -> view.filter(viewGenerator -> viewGenerator.isComputed(column.name())).isPresent();
    List<String> edgeCaseColumns =
        getNames(
            isComputed
                .or(this::isLegacy)
                .or(column -> notNullColumns.contains(column) && !layout.enforcesNotNull()));
    return new Table(
        name, edgeCaseColumns, createLocalCopy(name, expectedRows, isComputed), definition);
  }

  private String createDefinition(String name, Layout layout, Set<ColumnSpec> notNullColumns) {
    List<String> nullableDeclarations = new ArrayList<>();
    List<String> constrainedDeclarations = new ArrayList<>();
    StringBuilder notValidConstraints = new StringBuilder();
    StringBuilder indexStatements = new StringBuilder();
    for (ColumnSpec column : columns) {
      String declaration =
          column.name()
              + " "
              + (isLegacy(column) && !database.isPostgresql()
                  ? "varchar(10) CHARACTER SET " + database.charset().orElseThrow().name()
                  : chooseElement(column.declarations()));
      nullableDeclarations.add(declaration);
      if (notNullColumns.contains(column)) {
        String constraint = layout == Layout.INHERITED ? " NOT NULL NO INHERIT" : " NOT NULL";
        declaration = declaration.replace(" NULL", "") + constraint;
        notValidConstraints
            .append("; ALTER TABLE %1$s ADD NOT NULL ")
            .append(column.name())
            .append(" NOT VALID");
      }
      constrainedDeclarations.add(declaration);
      // With an index the source uses other access paths, in which collations and zero dates behave
      // differently.
      if (random.nextInt(3) == 0 && !declaration.matches("\\w+ json\\b.*")) {
        String prefixLength =
            !database.isPostgresql() && column.name().matches("[vw]") ? "(20)" : "";
        indexStatements.append(
            "; CREATE INDEX %1$s_%2$s ON %%4$s (%2$s%3$s)"
                .formatted(name, column.name(), prefixLength));
      }
    }
    // The format arguments are the table name, the columns with and without NOT NULL, and the main
    // storage table.
    String template =
        switch (layout) {
          case TABLE, VIEW -> "CREATE TABLE %4$s (id int PRIMARY KEY, %2$s)";
          case HASH_PARTITIONED ->
              "CREATE TABLE %4$s (id int PRIMARY KEY, %2$s) PARTITION BY HASH (id) PARTITIONS 3";
          case NOT_VALID -> "CREATE TABLE %4$s (id int PRIMARY KEY, %3$s)";
          case INHERITED ->
              "CREATE TABLE %1$s (id int, %2$s); CREATE TABLE %4$s () INHERITS (%1$s)";
          case FOREIGN ->
              """
              CREATE TABLE %4$s (id int PRIMARY KEY, %3$s);
              CREATE FOREIGN TABLE %1$s (id int, %2$s) SERVER loopback OPTIONS (table_name '%4$s')\
              """;
          case FOREIGN_PARTITION ->
              """
              CREATE TABLE %4$s (id int PRIMARY KEY, %3$s);
              CREATE TABLE %1$s (id int, %2$s) PARTITION BY RANGE (id);
              CREATE TABLE %1$s_local PARTITION OF %1$s FOR VALUES FROM (0) TO (%6$d);
              CREATE FOREIGN TABLE %1$s_foreign PARTITION OF %1$s FOR VALUES FROM (%6$d) TO (100)
                SERVER loopback OPTIONS (table_name '%4$s')\
              """;
        };
    String storageTable =
        switch (layout) {
          case TABLE, HASH_PARTITIONED, NOT_VALID -> name;
          case VIEW, INHERITED, FOREIGN, FOREIGN_PARTITION -> name + "_rows";
        };
    boolean hasTwoStorageTables = layout == Layout.INHERITED || layout == Layout.FOREIGN_PARTITION;
    return (template
            + "; INSERT INTO %5$s VALUES /*first rows*/; INSERT INTO %4$s VALUES /*other rows*/"
            + indexStatements
            + (layout == Layout.NOT_VALID ? notValidConstraints : ""))
        .formatted(
            name,
            String.join(", ", constrainedDeclarations),
            String.join(", ", nullableDeclarations),
            storageTable,
            hasTwoStorageTables ? name : storageTable,
            FIRST_UNCHECKED_ROW);
  }

  /** Creates the local copy, and returns each column's values as Spark SQL. */
  private Map<String, List<String>> createLocalCopy(
      String name, List<Map<String, String>> insertedRows, Predicate<ColumnSpec> isComputed) {
    // Only the types of computed columns come from Sluice. A lossy type shows as a result
    // difference.
    StructType schema = remoteSession.table(name).schema();
    List<String> fetchedColumns = new ArrayList<>(getNames(isComputed.or(this::isLegacy)));
    fetchedColumns.add("id");
    Map<String, List<String>> literals = new HashMap<>();
    List<String> tuples = new ArrayList<>();
    for (Map<String, String> fetchedRow : database.readRows(name, fetchedColumns)) {
      Map<String, String> row =
          new HashMap<>(insertedRows.get(Integer.parseInt(fetchedRow.get("id"))));
      // MySQL's zero dates are NULL in Spark.
      fetchedRow.forEach((column, text) ->
          row.put(column, text == null || text.startsWith("0000-00-00") ? "NULL" : text));
      StringBuilder tuple = new StringBuilder("(" + row.get("id"));
      for (ColumnSpec column : columns) {
        String type =
            isComputed.test(column)
                ? schema.apply(column.name()).dataType().sql()
                : column.sparkType();
        String value = row.get(column.name());
        // Without an offset, a constant would depend on the time zone of its query.
        boolean needsOffset = type.equals("TIMESTAMP") && value.matches(".* [\\d:.]+");
        String operand =
            column.kind() == ValueKind.STRING_ARRAY
                ? value
                : toSparkLiteral(needsOffset ? value + "Z" : value);
        String literal = "CAST(" + operand + " AS " + type + ")";
        tuple.append(", ").append(literal);
        literals.computeIfAbsent(column.name(), _ -> new ArrayList<>()).add(literal);
      }
      tuples.add(tuple + ")");
    }
    // The checkpoint hides the rows in an RDD. The optimizer would evaluate expressions on a local
    // relation during planning.
    localSession
        .sql(
            "SELECT * FROM VALUES %s AS r(id, %s)"
                .formatted(String.join(", ", tuples), String.join(", ", getNames(_ -> true))))
        .coalesce(1)
        .localCheckpoint()
        .coalesce(1)
        .createOrReplaceTempView(name);
    return literals;
  }

  private List<String> getNames(Predicate<ColumnSpec> filter) {
    return columns.stream().filter(filter).map(ColumnSpec::name).toList();
  }

  private boolean isLegacy(ColumnSpec column) {
    return database.charset().isPresent() && column.name().equals(ColumnSpec.LEGACY_COLUMN);
  }

  private List<String> getValues(ColumnSpec column) {
    if (isLegacy(column)) {
      return database.charset().orElseThrow().hexValues();
    }
    boolean isAsciiOnly =
        database.isPostgresql()
            && database.charset().isPresent()
            && column.sparkType().contains("STRING");
    return column.values().stream()
        .filter(value -> !isAsciiOnly || value.chars().allMatch(character -> character < 0x80))
        .toList();
  }

  private String toSourceLiteral(String value, ColumnSpec column) {
    if (value.equals("NULL") || column.kind() == ValueKind.BOOLEAN) {
      return value;
    }
    if (isLegacy(column)) {
      return database.isPostgresql()
          ? "convert_from('\\x" + value + "', getdatabaseencoding())"
          : "_binary X'" + value + "'";
    }
    if (column.kind() == ValueKind.BINARY && database.isPostgresql()) {
      return "'\\x" + HexFormat.of().formatHex(value.getBytes(StandardCharsets.UTF_8)) + "'";
    }
    return "'" + value.replace("'", "''") + "'";
  }

  static String toSparkLiteral(String value) {
    return value.equals("NULL")
        ? value
        : "'" + value.replace("\\", "\\\\").replace("'", "\\'").replace("\0", "\\u0000") + "'";
  }

  private String chooseElement(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
