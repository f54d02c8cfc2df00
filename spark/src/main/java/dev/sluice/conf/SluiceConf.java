package dev.sluice.conf;

import dev.sluice.common.io.SluiceHome;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * Declares every session setting of Sluice; docs/settings.md describes them. Values are validated
 * when they are read: the entries are not registered with {@link SQLConf}, whose registry is
 * private to Spark and shared with Delta Lake.
 */
public final class SluiceConf {
  static final ConfEntry<String> HOME = ConfEntry.ofString("spark.sluice.home", "");

  public static final ConfEntry<Boolean> FILE_READERS_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.fileReaders.enabled", false);

  public static final ConfEntry<Boolean> PUSHDOWN_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.pushdown.enabled", true);
  public static final ConfEntry<Boolean> REMOTE_DYNAMIC_FILTERING_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.runtimeKeys.enabled", true);
  public static final ConfEntry<Boolean> DECIMAL_SUMS_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.decimalSums.enabled", true);
  public static final ConfEntry<Boolean> DML_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.dml.enabled", true);
  public static final ConfEntry<Long> DML_MAX_ATTEMPTS =
      ConfEntry.ofCount("spark.sluice.dml.maxRuns", 10);
  public static final ConfEntry<Boolean> COLUMNAR_WRITE_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.columnarWrite.enabled", true);
  public static final ConfEntry<Long> SYNC_MAX_REWRITE_SIZE =
      ConfEntry.ofByteSize("spark.sluice.sync.maxRewriteSize", 256L << 10);

  public static final ConfEntry<Boolean> NATIVE_ENABLED =
      ConfEntry.ofBoolean("spark.sluice.native.enabled", true);

  /** 0 derives the limit from Spark's memory settings. */
  public static final ConfEntry<Long> NATIVE_MEMORY_LIMIT =
      ConfEntry.ofByteSize("spark.sluice.native.memoryLimit", 0);

  /** 0 derives the size from the free disk space. */
  public static final ConfEntry<Long> NATIVE_CACHE_SIZE =
      ConfEntry.ofByteSize("spark.sluice.native.cacheSize", 0);

  public static final ConfEntry<Long> NATIVE_MAX_BROADCAST_SIZE =
      ConfEntry.ofByteSize("spark.sluice.native.maxBroadcastSize", 256L << 20);

  /** These settings apply to all sessions, so they are read from the application's SparkConf. */
  public static final String HISTORY_PREFIX = "spark.sluice.history.";

  public static final ConfEntry<Long> HISTORY_MAX_STATEMENTS =
      ConfEntry.ofCount(HISTORY_PREFIX + "maxStatements", 1000);
  public static final ConfEntry<Long> HISTORY_MAX_SIZE =
      ConfEntry.ofByteSize(HISTORY_PREFIX + "maxSize", 16L << 20);
  public static final ConfEntry<Boolean> HISTORY_SHARED =
      ConfEntry.ofBoolean(HISTORY_PREFIX + "shared", false);

  /** For tests: every exact subplan is native, whatever its cost. */
  public static final ConfEntry<Boolean> NATIVE_FORCED =
      ConfEntry.ofBoolean("spark.sluice.internal.native.force", false);

  /** For tests: every exact rewrite and key-range partitioning applies, whatever its cost. */
  public static final ConfEntry<Boolean> REMOTE_PLANNING_FORCED =
      ConfEntry.ofBoolean("spark.sluice.internal.remotePlanning.force", false);

  /** For tests: fragments are planned as for a cluster, even in local mode. */
  public static final ConfEntry<Boolean> NATIVE_DISTRIBUTED =
      ConfEntry.ofBoolean("spark.sluice.internal.native.distribute", false);

  // These keys are Databricks', so that existing jobs keep their configuration.
  public static final ConfEntry<Boolean> FILE_PRUNING_ENABLED =
      ConfEntry.ofBoolean("spark.databricks.optimizer.dynamicFilePruning", true);
  public static final ConfEntry<Long> FILE_PRUNING_MIN_FILES =
      ConfEntry.ofCount("spark.databricks.optimizer.deltaTableFilesThreshold", 10);
  public static final ConfEntry<Long> FILE_PRUNING_MIN_BYTES =
      ConfEntry.ofByteSize("spark.databricks.optimizer.deltaTableSizeThreshold", 0);

  /** Delta Lake's own setting, which Sluice only reads. */
  public static final ConfEntry<Boolean> DELTA_STATS_SKIPPING =
      ConfEntry.ofBoolean("spark.databricks.delta.stats.skipping", true);

  /** Followed by a source or a table; the value lists the operators or functions to push down. */
  public static final String PUSHDOWN_PREFIX = "spark.sql.datasource.";

  /**
   * Followed by the name of a health threshold. {@code HealthThresholds} validates the values and
   * computes the defaults, which depend on the table.
   */
  public static final String HEALTH_PREFIX = "spark.sluice.health.";

  // Internal keys contain session state, which Spark clones and resets with the other settings.

  /** The comma-separated names of the {@code spark.sql.catalog} settings that Sluice added. */
  public static final String STORED_CATALOGS_KEY = "spark.sluice.internal.storedCatalogs";

  /** One line for each catalog that has options: its credentials' identifier, a space, its root. */
  public static final String STORAGE_ROUTES_KEY = "spark.sluice.internal.storage.routes";

  /** Followed by an overridden Hadoop key; contains its original value, or is empty. */
  public static final String STORAGE_ORIGINAL_PREFIX = "spark.sluice.internal.storage.original.";

  private SluiceConf() {}

  /** Returns the home directory of the current session or task. */
  public static SluiceHome getHome() {
    SQLConf conf = SQLConf.get();
    Option<SparkSession> session = SparkSession.getActiveSession();
    // While Spark resolves a view, SQLConf.get contains only the settings that the view captured.
    boolean useSessionConf =
        !conf.contains(HOME.key()) && TaskContext.get() == null && session.isDefined();
    return getHome(useSessionConf ? session.get().sessionState().conf() : conf);
  }

  /** Returns {@code spark.sluice.home}, else {@code $SLUICE_HOME}, else {@code ~/.sluice}. */
  public static SluiceHome getHome(SQLConf conf) {
    return SluiceHome.of(HOME.get(conf));
  }
}
