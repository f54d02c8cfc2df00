package dev.sluice.differential;

import dev.sluice.testing.Database;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * A column of the generated tables, with its alternative declarations at a source and its edge-case
 * values.
 *
 * @param values each is either the text for both the source and Spark, or the stored text, "=>",
 *     and the text that Spark must return. For an array, that is an expression
 */
record ColumnSpec(
    String name, ValueKind kind, String sparkType, List<String> declarations, List<String> values) {
  /**
   * {@link TableGenerator} sets this column's declaration and values if the database has a legacy
   * character set.
   */
  static final String LEGACY_COLUMN = "j";

  static final List<String> STRING_VALUES =
      List.of(
          "", " ", "a", "A", "a ", "ab", "aB", "Ab ", "b", "B", "z", "_", "a%", "a_b", "it's",
          "a\\b", "a\tb", "é", "É", "e", "ß", "ss", "İ", "i", "K", "k", "😀", "a😀", "～", "10", "9",
          "a,b", "ab\n");

  private static final List<String> LATIN1_VALUES =
      List.of("", "a", "A", "a ", "ü", "y", "Ü", "€", "ÿ", "b");
  private static final List<String> DOUBLE_VALUES =
      List.of(
          "0",
          "0.5",
          "-2.5",
          "2.5",
          "3.5",
          "0.1",
          "1e20",
          "1.7e308",
          "4.9e-324",
          "7",
          "2147483647.5");
  private static final List<String> DATE_VALUES =
      List.of(
          "2024-01-31",
          "2024-02-29",
          "2021-01-03",
          "2024-12-30",
          "2024-09-08",
          "1969-12-31",
          "1582-10-10",
          "0001-01-01",
          "9999-12-31");
  private static final List<String> TIMESTAMP_VALUES =
      appendValues(
          FunctionArguments.TRANSITION_TIMESTAMPS,
          "2024-03-10 02:30:00",
          "2024-02-29 00:00:00",
          "2024-06-30 23:59:59.999999",
          "2025-03-30 02:30:00",
          // As UTC instants, both values are 01:30 in North America's Eastern time zone.
          "2024-11-03 05:30:00",
          "2024-11-03 06:30:00",
          "1971-01-01 00:00:00.5");
  private static final List<String> UUID_VALUES =
      List.of(
          "ffffffff-0000-1000-8000-000000000001",
          "00000001-0000-1000-8000-ffffffffffff",
          "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");

  static List<ColumnSpec> getColumns(Database database) {
    List<ColumnSpec> columns = new ArrayList<>(createIntegerColumns());
    columns.addAll(createFractionalColumns(database));
    columns.addAll(
        database == Database.POSTGRESQL
            ? createPostgresqlColumns()
            : createMySqlColumns(database == Database.MARIADB));
    columns.add(createLegacyColumn());
    columns.add(
        new ColumnSpec(
            "nt",
            ValueKind.NUMERIC_TEXT,
            "STRING",
            List.of("varchar(40)"),
            FunctionArguments.NUMERIC_TEXTS));
    columns.add(
        new ColumnSpec(
            "js",
            ValueKind.JSON,
            "STRING",
            database == Database.POSTGRESQL
                ? List.of("jsonb", "jsonb", "jsonb", "json")
                : List.of("varchar(100)"),
            FunctionArguments.JSON_DOCUMENTS));
    return columns;
  }

  private static List<ColumnSpec> createIntegerColumns() {
    return List.of(
        createColumn("k", ValueKind.SMALL_INTEGER, "INT", "int", "0", "1", "2", "3", "-1"),
        createColumn(
            "h", ValueKind.SMALL_INTEGER, "SMALLINT", "smallint", "0", "1", "2", "7", "-7", "25"),
        createColumn(
            "s", ValueKind.NUMBER, "SMALLINT", "smallint", "0", "1", "-1", "32767", "-32768", "15"),
        createColumn(
            "i",
            ValueKind.NUMBER,
            "INT",
            "int",
            "0",
            "1",
            "2",
            "-7",
            "2147483647",
            "-2147483648",
            "65536"),
        createColumn(
            "l",
            ValueKind.NUMBER,
            "BIGINT",
            "bigint",
            "0",
            "1",
            "-1",
            "3",
            "9007199254740993",
            "9223372036854775807",
            "-9223372036854775808"));
  }

  private static List<ColumnSpec> createFractionalColumns(Database database) {
    return List.of(
        createColumn(
            "p",
            ValueKind.NUMBER,
            "DECIMAL(10,2)",
            "decimal(10,2)",
            "0",
            "1",
            "2.5",
            "-2.5",
            "0.05",
            "1.99",
            "99999999.99"),
        createColumn(
            "r",
            ValueKind.NUMBER,
            "DECIMAL(20,6)",
            "decimal(20,6)",
            "0",
            "3",
            "0.333333",
            "-0.000007",
            "1.5",
            "12345678901234.5"),
        createColumn(
            "g",
            ValueKind.NUMBER,
            "DECIMAL(38,10)",
            "decimal(38,10)",
            "0",
            "1",
            "0.0000000005",
            "-7.25",
            "9999999999999999999999999999.9999999999"),
        createColumn(
            "f",
            ValueKind.DOUBLE,
            "FLOAT",
            database == Database.POSTGRESQL ? "real" : "float",
            "0",
            "0.1",
            "-2.5",
            "16777216",
            "1.2345678"));
  }

  private static ColumnSpec createLegacyColumn() {
    return new ColumnSpec(
        LEGACY_COLUMN, ValueKind.STRING, "STRING", List.of("text", "varchar(10)"), LATIN1_VALUES);
  }

  private static List<ColumnSpec> createPostgresqlColumns() {
    List<String> stringDeclarations =
        List.of(
            "text",
            "varchar(20)",
            "text COLLATE \"C\"",
            "text COLLATE \"sv-x-icu\"",
            "text COLLATE ignore_case",
            "citext");
    return List.of(
        createColumn(
            "n",
            ValueKind.NUMBER,
            "DECIMAL(38,18)",
            "numeric",
            "0",
            "1.0",
            "1.00",
            "0.9999999999999999999=>1",
            "-2.125",
            "123456789012.123456"),
        new ColumnSpec(
            "x",
            ValueKind.DOUBLE,
            "DOUBLE",
            List.of("float8"),
            appendValues(DOUBLE_VALUES, "NaN", "Infinity", "-0.0")),
        new ColumnSpec("v", ValueKind.STRING, "STRING", stringDeclarations, STRING_VALUES),
        new ColumnSpec("w", ValueKind.STRING, "STRING", stringDeclarations, STRING_VALUES),
        createColumn(
            "c",
            ValueKind.STRING,
            "STRING",
            "char(3)",
            "a=>a  ",
            "A=>A  ",
            "=>   ",
            "ab=>ab ",
            "abc",
            "é=>é  "),
        new ColumnSpec(
            "sa",
            ValueKind.STRING_ARRAY,
            "ARRAY<STRING>",
            stringDeclarations.stream().map(type -> type.replaceFirst("^\\S+", "$0[]")).toList(),
            FunctionArguments.STRING_ARRAYS),
        createColumn("e", ValueKind.STRING, "STRING", "mood", "z", "a", "B", "ab"),
        new ColumnSpec("u", ValueKind.STRING, "STRING", List.of("uuid"), UUID_VALUES),
        createColumn("b", ValueKind.BOOLEAN, "BOOLEAN", "boolean", "true", "false"),
        new ColumnSpec(
            "d",
            ValueKind.DATE,
            "DATE",
            List.of("date"),
            appendValues(
                DATE_VALUES,
                "infinity=>9999-12-31",
                "-infinity=>0001-01-01",
                "0044-03-15 BC=>-0043-03-15",
                "12000-01-01=>+12000-01-01")),
        new ColumnSpec(
            "t",
            ValueKind.TIMESTAMP,
            "TIMESTAMP_NTZ",
            List.of("timestamp"),
            appendValues(
                TIMESTAMP_VALUES,
                "1969-12-31 23:59:59.5",
                "infinity=>9999-12-31 23:59:59.999999",
                "-infinity=>0001-01-01 00:00:00")),
        new ColumnSpec(
            "z",
            ValueKind.TIMESTAMP,
            "TIMESTAMP",
            List.of("timestamptz"),
            appendValues(TIMESTAMP_VALUES, "infinity=>9999-12-31 23:59:59.999999")),
        createColumn("y", ValueKind.BINARY, "BINARY", "bytea", "", "a", "A", "a ", "é"));
  }

  private static List<ColumnSpec> createMySqlColumns(boolean isMariaDb) {
    List<String> stringDeclarations =
        List.of(
            "varchar(20) COLLATE utf8mb4_general_ci",
            "varchar(20) COLLATE utf8mb4_unicode_ci",
            "varchar(20) COLLATE utf8mb4_bin",
            "varchar(20) COLLATE utf16_general_ci",
            "varchar(20) COLLATE " + (isMariaDb ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin"),
            "varchar(20) COLLATE " + (isMariaDb ? "utf8mb4_uca1400_ai_ci" : "utf8mb4_0900_ai_ci"),
            "text COLLATE utf8mb4_general_ci");
    return List.of(
        createColumn(
            "n",
            ValueKind.NUMBER,
            "DECIMAL(20,0)",
            "bigint unsigned",
            "0",
            "5",
            "9223372036854775808",
            "18446744073709551615"),
        createColumn(
            "m", ValueKind.NUMBER, "BIGINT", "int unsigned", "0", "1", "200", "4294967295"),
        createColumn("o", ValueKind.NUMBER, "TINYINT", "tinyint(1)", "0", "1", "2", "127", "-128"),
        new ColumnSpec("x", ValueKind.DOUBLE, "DOUBLE", List.of("double"), DOUBLE_VALUES),
        new ColumnSpec(
            "v",
            ValueKind.STRING,
            "STRING",
            stringDeclarations,
            appendValues(STRING_VALUES, "a\0")),
        new ColumnSpec(
            "w",
            ValueKind.STRING,
            "STRING",
            stringDeclarations,
            List.of("", "\0", "a", "a\0", "a ", "A", "é", "e", "😀")),
        new ColumnSpec(
            "c",
            ValueKind.STRING,
            "STRING",
            List.of("varchar(5) COLLATE latin1_swedish_ci"),
            LATIN1_VALUES),
        createColumn(
            "e", ValueKind.STRING, "STRING", "enum('z', 'a', 'B', 'ab')", "z", "a", "B", "ab"),
        new ColumnSpec(
            "u",
            ValueKind.STRING,
            "STRING",
            List.of(isMariaDb ? "uuid" : "varchar(36)", "char(36)"),
            UUID_VALUES),
        createColumn("b", ValueKind.BOOLEAN, "BOOLEAN", "bit(1)", "true", "false"),
        new ColumnSpec(
            "d",
            ValueKind.DATE,
            "DATE",
            List.of("date"),
            appendValues(DATE_VALUES, "0000-00-00=>NULL", "2024-00-10=>NULL")),
        new ColumnSpec(
            "t",
            ValueKind.TIMESTAMP,
            "TIMESTAMP_NTZ",
            List.of("datetime(6)"),
            appendValues(TIMESTAMP_VALUES, "1969-12-31 23:59:59.5", "0000-00-00 00:00:00=>NULL")),
        new ColumnSpec(
            "z",
            ValueKind.TIMESTAMP,
            "TIMESTAMP",
            List.of("timestamp(6) NULL"),
            appendValues(TIMESTAMP_VALUES, "0000-00-00 00:00:00=>NULL")),
        createColumn("y", ValueKind.BINARY, "BINARY", "varbinary(8)", "", "a", "A", "a ", "é"));
  }

  private static ColumnSpec createColumn(
      String name, ValueKind kind, String sparkType, String declaration, String... values) {
    return new ColumnSpec(name, kind, sparkType, List.of(declaration), List.of(values));
  }

  private static List<String> appendValues(List<String> values, String... extraValues) {
    return Stream.concat(values.stream(), Stream.of(extraValues)).toList();
  }
}
