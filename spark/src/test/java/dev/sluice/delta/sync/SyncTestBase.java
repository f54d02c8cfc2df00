package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.Database;
import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestDatabase;
import dev.sluice.testing.TestStorage;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeEach;

/** A source database in the catalog {@code db}, whose tables are synced to {@code lake.copy}. */
abstract class SyncTestBase extends SparkSessionTestBase {
  protected TestDatabase database;

  /** One row of the procedure's result. */
  record Outcome(Row row) {
    /** Returns the status, and the inserted, updated and deleted rows. */
    String getSummary() {
      return "%s %s %s %s".formatted(row.get(1), row.get(2), row.get(3), row.get(4));
    }

    long getFetchedRowCount() {
      return row.getAs("rows_fetched");
    }

    String getSchemaChanges() {
      return row.getAs("schema_changes");
    }

    long getVersion() {
      return row.getAs("version");
    }

    void assertFailedWith(ErrorCondition condition) {
      assertThat(row.<String>getAs("status")).isEqualTo("failed");
      assertThat(row.<String>getAs("error")).startsWith("[" + condition.getName() + "]");
    }

    Outcome assertSummary(String expected) {
      assertThat(getSummary()).as(row.toString()).isEqualTo(expected);
      return this;
    }
  }

  @BeforeEach
  void createLakehouse() {
    executeSql(TestStorage.formatCreateCatalog("lake", tempDirectory.resolve("lake")));
    spark.conf().set("spark.sql.datetime.java8API.enabled", true);
  }

  protected void createSource(Database type, String statements, String... settings) {
    database = type.createDatabase(statements);
    database.registerCatalog(spark, "db", settings);
  }

  /** Without this setting, a small target is rewritten. */
  protected void useDeletionVectors() {
    spark.conf().set("spark.sluice.sync.maxRewriteSize", "0");
  }

  /** Syncs the schema, and returns the outcomes by table. */
  protected Map<String, Outcome> syncSchema(String... arguments) {
    return callSync("db." + database.getSchemaName(), "lake.copy", arguments);
  }

  protected Outcome syncTable(String table, String... arguments) {
    return callSync(getSourceName(table), "lake.copy." + table, arguments).get(table);
  }

  protected Map<String, Outcome> callSync(String source, String target, String... arguments) {
    String sql =
        Stream.concat(
                Stream.of("source => '" + source + "'", "target => '" + target + "'"),
                Stream.of(arguments))
            .collect(Collectors.joining(", ", "CALL sys.sync(", ")"));
    return spark.sql(sql).collectAsList().stream()
        .collect(Collectors.toMap(row -> row.getString(0).replaceFirst(".*\\.", ""), Outcome::new));
  }

  protected String getSourceName(String table) {
    return "db." + database.getSchemaName() + "." + table;
  }

  protected Path getTargetDirectory(String table) {
    return tempDirectory.resolve("lake").resolve("copy").resolve(table);
  }

  /** Asserts that each target has its source's column names, types and rows. */
  protected void assertCopied(String... tables) {
    for (String table : tables) {
      Dataset<Row> source = spark.table(getSourceName(table));
      Dataset<Row> target = spark.table("lake.copy." + table);
      assertThat(target.schema().catalogString())
          .as(table)
          .isEqualTo(source.schema().catalogString());
      assertThat(formatRows(target)).as(table).isEqualTo(formatRows(source));
    }
  }

  /** Returns the change data feed of one commit, as the change type followed by {@code columns}. */
  protected List<String> readChanges(String table, long version, String columns) {
    return formatRows(
        spark
            .read()
            .option("readChangeFeed", true)
            .option("startingVersion", version)
            .option("endingVersion", version)
            .table("lake.copy." + table)
            .selectExpr(("_change_type," + columns).split(",")));
  }

  protected static List<String> formatRows(Dataset<Row> rows) {
    return rows.collectAsList().stream()
        .map(row ->
            IntStream.range(0, row.size())
                .mapToObj(index -> formatValue(row.get(index)))
                .collect(Collectors.joining("|")))
        .sorted()
        .toList();
  }

  private static String formatValue(Object value) {
    return value instanceof byte[] bytes
        ? HexFormat.of().formatHex(bytes)
        : value == null ? "<null>" : value.toString();
  }
}
