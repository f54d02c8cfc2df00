package dev.sluice.delta.maintenance;

import java.util.Map;
import org.apache.spark.sql.SparkSession;

/**
 * Settings that override the session's during a rewrite. Ignoring an unreadable file would lose its
 * rows.
 */
public final class RewriteSettings {
  private static final Map<String, String> REQUIRED_SETTINGS =
      Map.of(
          "spark.sql.files.ignoreCorruptFiles", "false",
          "spark.sql.files.ignoreMissingFiles", "false",
          "spark.databricks.delta.stats.collect", "true");

  private RewriteSettings() {}

  /** Returns {@code session} if it has these settings, and otherwise a copy of it that has them. */
  public static SparkSession applyToSession(SparkSession session) {
    if (REQUIRED_SETTINGS.entrySet().stream()
        .allMatch(setting -> setting.getValue().equals(session.conf().get(setting.getKey())))) {
      return session;
    }
    SparkSession copy = ((org.apache.spark.sql.classic.SparkSession) session).cloneSession();
    REQUIRED_SETTINGS.forEach(copy.conf()::set);
    return copy;
  }
}
