package dev.sluice.parser;

import static dev.sluice.testing.ErrorAssertions.hasCondition;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.testing.SparkSessionTestBase;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SluiceParserTest extends SparkSessionTestBase {
  @Test
  void bindsParametersAsLiteralsDespiteDeltaParser() {
    String text = "it's ${system:user.home}";
    assertThat(spark.sql("SELECT :a", Map.<String, Object>of("a", text)).first().getString(0))
        .isEqualTo(text);
    assertThat(spark.sql("SELECT ? + ?", new Object[] {1, 2}).first().getInt(0)).isEqualTo(3);
    assertFails("SELECT :unbound").hasMessageContaining("UNBOUND_SQL_PARAMETER");
  }

  @Test
  void acceptsSluiceKeywordsAsIdentifiers() {
    executeSql("CREATE TEMP VIEW connection AS SELECT 1 AS catalog");
    assertThat(queryRows("DESCRIBE connection;")).containsExactly("catalog|int|null");
  }

  @Test
  void parsesNestedCommentsAndRejectsUnclosedComment() {
    assertThat(queryRows("/* a /* b */ ' /*+ c */ SHOW /**/ CONNECTIONS /***/")).isEmpty();
    assertFails("SHOW /* a\n */ CONNECTIONS /* b /* c */").hasMessageContaining("line 2, pos 16");
    assertFails("/* CREATE CONNECTION c").hasMessageContaining("PARSE_SYNTAX_ERROR");
  }

  @Test
  void rejectsInvalidPushdownPropertyInEitherSyntax() {
    assertFails("SET spark.sql.datasource.jdbc = agregate")
        .satisfies(hasCondition(ErrorCondition.INVALID_SETTING))
        .hasMessageContaining("aggregate");
    assertFails("SET `spark.sql.datasource.jdbc` = agregate")
        .satisfies(hasCondition(ErrorCondition.INVALID_SETTING))
        .hasMessageContaining("aggregate");
    assertThat(spark.conf().contains("spark.sql.datasource.jdbc")).isFalse();
  }

  @Test
  void explainAnalyzeAcceptsOnlyQueriesAndWrites() {
    var report = spark.sql("/* c */ explain analyze SELECT id FROM range(?);", new Object[] {3});
    assertThat(report.columns()).containsExactly("plan");
    assertThat(report.collectAsList()).hasSize(1);
    assertFails("EXPLAIN ANALYZE SELECT raise_error('ran')").hasStackTraceContaining("USER_RAISED");
    assertFails("EXPLAIN ANALYZE DROP TABLE t")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("EXPLAIN ANALYZE");
    assertFails("EXPLAIN ANALYZE BEGIN INSERT INTO t SELECT 1; END")
        .satisfies(hasCondition(ErrorCondition.UNSUPPORTED_OPERATION))
        .hasMessageContaining("EXPLAIN ANALYZE");
    assertThat(queryRows("EXPLAIN ANALYZE TABLES COMPUTE STATISTICS").get(0))
        .contains("AnalyzeTables");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "spark.sql.datasource.jdbc",
        "spark.sql.datasource.jdbc:mysql://db--2:3306/test.orders",
        "spark.sql.datasource.jdbc:sqlserver://db;databaseNameshop"
      })
  void acceptsUrlInPushdownPropertyKey(String key) {
    executeSql("set " + key + " = project,aggregate;  -- one source");
    assertThat(spark.conf().get(key)).isEqualTo("project,aggregate");
    assertThat(queryRows("SET " + key + ";")).containsExactly(key + "|project,aggregate");
    executeSql("RESET " + key + " -- done");
    assertThat(spark.conf().contains(key)).isFalse();
  }
}
