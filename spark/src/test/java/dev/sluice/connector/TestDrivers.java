package dev.sluice.connector;

import dev.sluice.env.SluiceEnv;
import dev.sluice.jdbc.DriverClassLoaders;
import dev.sluice.jdbc.JdbcDriverSpec;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import org.apache.spark.sql.SparkSession;

/** The vendors' drivers, which the build copies to a directory outside the class path. */
public final class TestDrivers {
  static final DriverClassLoaders CLASS_LOADERS = SluiceEnv.get().getDriverClassLoaders();

  private TestDrivers() {}

  public static String getJarPath(String name) {
    return Path.of(System.getProperty("sluice.drivers", "target/drivers"), name + ".jar")
        .toAbsolutePath()
        .toString();
  }

  public static Connection connect(String jar, String url) throws SQLException {
    return JdbcDriverSpec.findByUrl(url, getJarPath(jar), CLASS_LOADERS)
        .orElseThrow()
        .load(CLASS_LOADERS)
        .connect(url, new Properties());
  }

  /** Returns a UTC session whose catalog "db" has {@code settings}: alternating keys and values. */
  static SparkSession createSession(String... settings) {
    SparkSession spark = DialectTestSuite.createSession();
    spark.conf().set("spark.sql.catalog.db", "dev.sluice.ForeignCatalog");
    for (int i = 0; i < settings.length; i += 2) {
      spark.conf().set("spark.sql.catalog.db." + settings[i], settings[i + 1]);
    }
    return spark;
  }
}
