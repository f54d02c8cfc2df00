package dev.sluice.bench.engine;

import dev.sluice.bench.data.BenchmarkDatabase;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Locale;

/** The engines, in order of preference as the reference for results. Sluice is last. */
public enum EngineKind {
  /** Stock Spark on a Parquet copy. It provides the reference results, and is not timed. */
  LOCAL,
  /** Stock Spark with no options, and Connector/J for MariaDB. */
  UNTUNED,
  /** Stock Spark with the faster driver, a fetch size, join pushdown and manual partitioning. */
  TUNED,
  /** {@link #TUNED} without partitioning, which prevents the pushdown of a table's joins. */
  UNSPLIT,
  TRINO,
  /** The database itself, queried directly; DuckDB alone if all tables are in Delta. */
  FLOOR,
  SLUICE;

  public Engine startEngine(BenchmarkDatabase source, EngineOptions options)
      throws IOException, SQLException {
    return switch (this) {
      case TRINO -> new TrinoEngine(source, options.jvmOptions());
      case FLOOR ->
          source.isEntirelyInDelta()
              ? DirectJdbcEngine.openDuckDb(source)
              : new DirectJdbcEngine(source.connect(), false);
      case LOCAL, UNTUNED, TUNED, UNSPLIT, SLUICE -> new SparkEngine(this, source, options);
    };
  }

  /**
   * Returns whether this engine is Spark. Other engines' decimals have different scales, so they
   * match only to the last digit.
   */
  public boolean isSpark() {
    return this != TRINO && this != FLOOR;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
