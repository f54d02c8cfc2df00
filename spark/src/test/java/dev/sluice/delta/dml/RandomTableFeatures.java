package dev.sluice.delta.dml;

import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** A random layout, table properties, session settings, and a column of boundary values. */
final class RandomTableFeatures {
  private static final String TIMESTAMPS =
      "'0001-01-02', '1582-10-10 01:02:03.456789', '2024-11-03 01:30:00', '9999-12-30 23:59:59.999999'";

  /** The values of a column that can also be a partition column. */
  private static final List<String> PARTITION_VALUES =
      List.of(
          "array('', 'a/b %:=', NULL, ' ')",
          "array(" + TIMESTAMPS + ")::ARRAY<TIMESTAMP>",
          "array(" + TIMESTAMPS + ")::ARRAY<TIMESTAMP_NTZ>",
          "array(" + TIMESTAMPS + ")::ARRAY<DATE>",
          "array(0, NULL, -0.0000000001, 9999999999999999999999999999.9)::ARRAY<DECIMAL(38, 10)>",
          "array(true, false, NULL, true)");

  private static final List<String> OTHER_VALUES =
      List.of(
          "array(-0.0D, double('NaN'), 0.0D, 1e308)",
          "array(array('a', NULL), array(), NULL, array(''))",
          "array(map(1, 'a'), map(2, NULL), NULL, map(3, ''))",
          "array(parse_json('1'), parse_json('{\"a\": [1.50]}'), NULL, parse_json('null'))");

  private static final List<String> TABLE_FEATURES =
      List.of("enableDeletionVectors", "enableRowTracking", "enableTypeWidening");

  private final SplittableRandom random;
  private final String values;
  private final String layout;
  private final boolean hasChangeFeed;
  private final Map<String, String> sharedSettings = new TreeMap<>();
  private final Map<String, String> planSettings = new TreeMap<>();
  private String sourceKind = "";

  RandomTableFeatures(SplittableRandom random) {
    this.random = random;
    boolean isPartitionType = random.nextInt(5) < 3;
    values = chooseRandom(random, isPartitionType ? PARTITION_VALUES : OTHER_VALUES);
    layout =
        chooseRandom(
                random,
                List.of(
                    "",
                    "",
                    "CLUSTER BY (n) ",
                    "PARTITIONED BY (part) ",
                    isPartitionType ? "PARTITIONED BY (extra) " : ""))
            + Stream.concat(
                    TABLE_FEATURES.stream()
                        .filter(feature -> random.nextBoolean())
                        .map(feature -> "'delta." + feature + "' = 'true'"),
                    Stream.of(
                        "'delta.columnMapping.mode' = '"
                            + chooseRandom(random, List.of("none", "none", "name", "id"))
                            + "'"))
                .collect(Collectors.joining(", ", "TBLPROPERTIES (", ") "));
    hasChangeFeed = random.nextBoolean();
    sharedSettings.put("spark.sql.ansi.enabled", String.valueOf(random.nextInt(4) > 0));
    sharedSettings.put(
        "spark.sql.session.timeZone", chooseRandom(random, List.of("UTC", "America/New_York")));
    sharedSettings.put(
        "spark.databricks.delta.schema.autoMerge.enabled", String.valueOf(random.nextInt(4) == 0));
    planSettings.put("spark.sql.adaptive.enabled", String.valueOf(random.nextBoolean()));
    planSettings.put(
        "spark.sql.autoBroadcastJoinThreshold",
        chooseRandom(random, List.of("10m", "10m", "10m", "-1")));
    planSettings.put(
        "spark.databricks.delta.optimizeWrite.enabled", String.valueOf(random.nextInt(6) == 0));
  }

  static String chooseRandom(SplittableRandom random, List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void configureSessions(SparkSession spark, SparkSession referenceSession) {
    sharedSettings.forEach(spark.conf()::set);
    sharedSettings.forEach(referenceSession.conf()::set);
    planSettings.forEach(spark.conf()::set);
  }

  /** {@code query} must have the columns {@code n} and {@code part}. */
  TestDeltaTable createTable(SparkSession spark, String query) {
    TestDeltaTable table = createTable(spark, layout, addColumn(query, ""));
    // Delta rejects a CREATE TABLE AS with both column mapping and the change data feed.
    if (hasChangeFeed) {
      spark.sql(
          table.formatSql(
              "ALTER TABLE $t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')"));
    }
    return table;
  }

  private static TestDeltaTable createTable(SparkSession spark, String clauses, String query) {
    TestDeltaTable table = TestDeltaTable.createEmpty();
    spark.sql("CREATE TABLE " + table + " USING delta " + clauses + "AS " + query);
    return table;
  }

  /**
   * Returns a query for the rows of {@code query}, with a column for schema evolution. A MERGE does
   * not materialize a Delta table, and copies rows in a separate write if its source is large.
   */
  String generateSource(SparkSession spark, String query) {
    sourceKind = chooseRandom(random, List.of("small", "small", "large", "Delta"));
    String rows =
        addColumn(
            query,
            ", repeat(string(n % 10), "
                + (sourceKind.equals("large") ? 1_500_000 : 1)
                + ") AS added");
    return sourceKind.equals("Delta") ? "TABLE " + createTable(spark, "", rows) : rows;
  }

  private String addColumn(String query, String otherColumns) {
    return "SELECT *, get(%s, int(n DIV 2 %% 4)) AS extra%s FROM (%s)"
        .formatted(values, otherColumns, query);
  }

  @Override
  public String toString() {
    return List.of(
            layout,
            values,
            "change feed " + hasChangeFeed,
            sharedSettings,
            planSettings,
            sourceKind + " source")
        .toString();
  }
}
