package dev.sluice.delta.dml;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.SparkSessionTestBase;
import dev.sluice.testing.TestSpark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeEach;

/**
 * Compares statements that search for row positions with the same statements in Delta's commands.
 */
abstract class PositionalDmlTestBase extends SparkSessionTestBase {
  protected SparkSession referenceSession;

  @BeforeEach
  final void configureSessions() {
    referenceSession = TestSpark.newSession(home);
    referenceSession.conf().set("spark.sluice.native.enabled", false);
    referenceSession.conf().set("spark.sluice.columnarWrite.enabled", false);
    // Code generation, plan formatting and log replay after each commit would dominate the run
    // time.
    for (SparkSession session : List.of(spark, referenceSession)) {
      session.conf().set("spark.sql.codegen.wholeStage", false);
      session.conf().set("spark.sql.maxPlanStringLength", 100);
      session
          .conf()
          .set(
              "spark.databricks.delta.allFilesInCrc.verificationMode.forceOnNonUTC.enabled", false);
    }
    referenceSession.conf().set("spark.sql.adaptive.enabled", false);
    referenceSession.conf().set("spark.sql.shuffle.partitions", 1);
    SparkSession.setActiveSession(spark);
    spark.conf().set("spark.sluice.internal.native.force", true);
  }

  /** The outcome of a statement, and its SQL metrics, which are empty if it failed. */
  protected record Comparison(StatementOutcome outcome, Map<String, Long> metrics) {
    long countNativeSearches() {
      return metrics.getOrDefault("numNativeSearches", 0L);
    }

    long countSearchedFiles() {
      return metrics.getOrDefault("numSearchedFiles", 0L);
    }
  }

  /** Runs {@code sql} on {@code table}, and asserts that Delta has the same outcome on a copy. */
  protected final Comparison assertMatchesDelta(
      TestDeltaTable table, String sql, String description) {
    SparkSession.setActiveSession(referenceSession);
    StatementOutcome expected =
        StatementOutcome.runStatement(
            referenceSession,
            table.copy(),
            sql,
            metrics -> assertThat(metrics.getOrDefault("numSearchedFiles", 0L)).isZero());
    SparkSession.setActiveSession(spark);
    Map<String, Long> metrics = new HashMap<>();
    StatementOutcome actual = StatementOutcome.runStatement(spark, table, sql, metrics::putAll);
    assertThat(actual)
        .as("%s: %s", description, sql)
        .usingRecursiveComparison()
        .isEqualTo(expected);
    return new Comparison(actual, metrics);
  }
}
