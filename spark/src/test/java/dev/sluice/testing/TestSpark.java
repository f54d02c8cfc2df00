package dev.sluice.testing;

import dev.sluice.interop.SneakyThrows;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.spark.sql.SparkSession;

/** One SparkContext shared by all tests in a JVM, because its startup is slower than most tests. */
public final class TestSpark {
  private static final SparkSession ROOT_SESSION = startSpark();

  private TestSpark() {}

  /** Creates and activates a session whose Sluice home is {@code home}. */
  public static SparkSession newSession(Path home) {
    SparkSession session = ROOT_SESSION.newSession();
    session.conf().set("spark.sluice.home", home.toString());
    SparkSession.setActiveSession(session);
    return session;
  }

  /**
   * Makes {@code session} interpret expressions, which is faster on tiny tables. Its scans are then
   * not columnar, a write may wrap an expression's error, and {@code Catalog.listTables} fails.
   */
  public static void disableCodeGeneration(SparkSession session) {
    session.conf().set("spark.sql.codegen.wholeStage", false);
    session.conf().set("spark.sql.codegen.factoryMode", "NO_CODEGEN");
    session.conf().set("spark.sql.subexpressionElimination.enabled", false);
  }

  /** Runs {@code sql} and returns each row as its values joined by {@code |}. */
  public static List<String> collectRows(SparkSession session, String sql) {
    return session.sql(sql).collectAsList().stream().map(row -> row.mkString("|")).toList();
  }

  private static SparkSession startSpark() {
    Path tempDirectory = createTempDirectory();
    // Hadoop caches the first file system of a scheme, which an earlier test may have created.
    SneakyThrows.call(() -> {
      FileSystem.closeAll();
      Configuration hadoopConf = new Configuration();
      hadoopConf.set("fs.file.impl", OpenedFiles.RecordingFileSystem.class.getName());
      return FileSystem.getLocal(hadoopConf);
    });
    SparkSession.Builder builder = SparkSession.builder();
    TestStorage.getSparkSettings().forEach(builder::config);
    return builder
        .master("local[2]")
        .config(
            "spark.sql.extensions",
            "io.delta.sql.DeltaSparkSessionExtension,dev.sluice.SluiceExtensions")
        .config(
            "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.hadoop.fs.file.impl", OpenedFiles.RecordingFileSystem.class.getName())
        .config("spark.sql.artifact.isolation.enabled", false)
        .config("spark.sql.codegen.cache.maxEntries", 2000)
        // By default each stage allocates a 4 MB broadcast block, and each sort a larger page.
        .config("spark.broadcast.blockSize", "64k")
        .config("spark.buffer.pageSize", "256k")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", 2)
        .config("spark.databricks.delta.snapshotPartitions", 1)
        .config("spark.sql.sources.parallelPartitionDiscovery.parallelism", 2)
        .config("spark.sql.warehouse.dir", tempDirectory.resolve("warehouse").toString())
        .config("spark.sluice.home", tempDirectory.resolve("home").toString())
        .getOrCreate();
  }

  /** Creates a temporary directory under {@code target}, which is not deleted between tests. */
  public static Path createTempDirectory() {
    try {
      return TestStorage.createStorageDirectory();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
