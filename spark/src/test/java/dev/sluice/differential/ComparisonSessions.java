package dev.sluice.differential;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.TestSpark;
import java.nio.file.Path;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Sessions that are configured for many queries on tiny tables. */
final class ComparisonSessions {
  /** Adaptive planning and broadcasts would take far longer than executing these queries. */
  private static final Map<String, String> SESSION_SETTINGS =
      Map.of(
          "spark.sql.adaptive.enabled", "false",
          "spark.sql.shuffle.partitions", "1",
          "spark.sql.autoBroadcastJoinThreshold", "-1",
          "spark.sql.ui.explainMode", "simple",
          "spark.sql.session.timeZone", "UTC",
          "spark.sql.artifact.isolation.enabled", "false");

  private ComparisonSessions() {}

  static SparkSession configureSession(SparkSession session) {
    TestSpark.disableCodeGeneration(session);
    SESSION_SETTINGS.forEach(session.conf()::set);
    return session;
  }

  /** Returns a session with the native engine off, which provides the expected results. */
  static SparkSession createReferenceSession() {
    SparkSession session = createSession(false);
    session.conf().set("spark.sql.constraintPropagation.enabled", false);
    // Otherwise a join of joins shuffles its single partitions, whose size is overestimated.
    session.conf().set("spark.sql.maxSinglePartitionBytes", Long.MAX_VALUE);
    return session;
  }

  /** Returns a session that runs each exact subplan natively, whatever its estimated cost. */
  static SparkSession createNativeSession() {
    SparkSession session = createSession(true);
    session.conf().set(SluiceConf.NATIVE_FORCED.key(), true);
    return session;
  }

  static Dataset<Row> createDataset(SparkSession session, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) session, plan);
  }

  private static SparkSession createSession(boolean isNativeEnabled) {
    SparkSession session = TestSpark.newSession(Path.of("target", "no-home").toAbsolutePath());
    session.conf().set(SluiceConf.NATIVE_ENABLED.key(), isNativeEnabled);
    session.conf().set("spark.sql.files.minPartitionNum", 1);
    session.conf().set("spark.sql.lightweightPlanChangeValidation", false);
    return configureSession(session);
  }
}
