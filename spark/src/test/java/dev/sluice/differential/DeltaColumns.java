package dev.sluice.differential;

import java.util.List;

/**
 * The columns of the generated Delta tables, with boundary values. A column's declarations are the
 * narrower types from which Delta can widen it.
 */
final class DeltaColumns {
  /** Their values are ASCII text without NUL, so that they are valid in a path in any locale. */
  static final List<String> PARTITION_CANDIDATES =
      List.of("k", "h", "o", "l", "p", "g", "f", "x", "e", "b", "d", "t", "z");

  private static final String TIMESTAMPS =
      "2024-03-10 02:30:00|2024-02-29 00:00:00|2024-06-30 23:59:59.999999|2024-11-03 05:30:00"
          + "|2024-11-03 06:30:00|1971-01-01 00:00:00.5|1969-12-31 23:59:59.5|1899-12-31 23:59:59"
          + "|1582-10-10 12:00:00|0001-01-01 00:00:00|9999-12-31 23:59:59.999999|2100-03-28 01:30:00|"
          + String.join("|", FunctionArguments.TRANSITION_TIMESTAMPS);

  private static final String STRINGS = String.join("|", ColumnSpec.STRING_VALUES);

  static final List<ColumnSpec> ALL =
      List.of(
          createColumn("k", ValueKind.SMALL_INTEGER, "INT", "TINYINT|SMALLINT", "0|1|2|3|-1"),
          createColumn("h", ValueKind.SMALL_INTEGER, "SMALLINT", "TINYINT", "0|1|2|7|-7|25"),
          createColumn("o", ValueKind.NUMBER, "TINYINT", "", "0|1|-1|5|127|-128"),
          createColumn("s", ValueKind.NUMBER, "SMALLINT", "TINYINT", "0|1|-1|32767|-32768|15"),
          createColumn(
              "i", ValueKind.NUMBER, "INT", "SMALLINT", "0|1|2|-7|2147483647|-2147483648|65536"),
          createColumn(
              "l",
              ValueKind.NUMBER,
              "BIGINT",
              "INT|TINYINT",
              "0|1|-1|3|9007199254740993|9223372036854775807|-9223372036854775808"),
          createColumn(
              "p",
              ValueKind.NUMBER,
              "DECIMAL(10,2)",
              "DECIMAL(4,1)|DECIMAL(9,2)",
              "0|1|2.5|-2.5|0.05|1.99|99999999.99"),
          createColumn(
              "m",
              ValueKind.NUMBER,
              "DECIMAL(18,0)",
              "INT|DECIMAL(9,0)",
              "0|1|-5|15|999999999999999999|-999999999999999999"),
          createColumn(
              "r",
              ValueKind.NUMBER,
              "DECIMAL(20,6)",
              "INT|DECIMAL(18,6)|DECIMAL(9,2)",
              "0|3|0.333333|-0.000007|1.5|12345678901234.5"),
          createColumn(
              "g",
              ValueKind.NUMBER,
              "DECIMAL(38,10)",
              "BIGINT|DECIMAL(20,2)",
              "0|1|0.0000000005|-7.25|9999999999999999999999999999.9999999999"),
          createColumn(
              "f",
              ValueKind.DOUBLE,
              "FLOAT",
              "",
              "0|0.1|-2.5|16777216|1.2345678|NaN|-Infinity|-0.0|3.4028235e38"),
          createColumn(
              "x",
              ValueKind.DOUBLE,
              "DOUBLE",
              "FLOAT|INT",
              "0|0.5|-2.5|2.5|3.5|0.1|1e20|1.7e308|4.9e-324|7|2147483647.5|NaN|Infinity|-0.0|2.675"),
          createColumn(
              "v", ValueKind.STRING, "STRING", "", STRINGS + "|a\0|a\nb|e\u0301|\u00a0a\u00a0"),
          createColumn(
              "w",
              ValueKind.STRING,
              "STRING",
              "",
              STRINGS
                  + "|ǅ|ΑΣ|ﬁ| 7 |-2.5|1e3|0x1F|true|2024-02-29|a,b,,c|longer than twelve bytes"),
          createColumn(
              "e", ValueKind.STRING, "STRING", "", "|a|B|a b|a%20|it's|*|[a]|k=1|a/b|null"),
          new ColumnSpec(
              "nt", ValueKind.NUMERIC_TEXT, "STRING", List.of(), FunctionArguments.NUMERIC_TEXTS),
          new ColumnSpec(
              "js", ValueKind.JSON, "STRING", List.of(), FunctionArguments.JSON_DOCUMENTS),
          createColumn("b", ValueKind.BOOLEAN, "BOOLEAN", "", "true|false"),
          createColumn(
              "d",
              ValueKind.DATE,
              "DATE",
              "",
              "2024-01-31|2024-02-29|2021-01-03|2024-12-30|2024-09-08|1969-12-31|1582-10-10|0001-01-01|9999-12-31|-0043-03-15|+12000-01-01"),
          createColumn("t", ValueKind.TIMESTAMP, "TIMESTAMP_NTZ", "DATE", TIMESTAMPS),
          createColumn("z", ValueKind.TIMESTAMP, "TIMESTAMP", "", TIMESTAMPS),
          createColumn("y", ValueKind.BINARY, "BINARY", "", "|a|A|a |é|\0"));

  private DeltaColumns() {}

  /** {@code narrowerTypes} and {@code values} are separated by "|". */
  private static ColumnSpec createColumn(
      String name, ValueKind kind, String type, String narrowerTypes, String values) {
    return new ColumnSpec(
        name,
        kind,
        type,
        narrowerTypes.isEmpty() ? List.of() : List.of(narrowerTypes.split("\\|")),
        List.of(values.split("\\|", -1)));
  }
}
