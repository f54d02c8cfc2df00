/**
 * Prints query results as an aligned table, CSV, JSON or Parquet, and owns the standard streams.
 * Large results are buffered on disk.
 */
package dev.sluice.cli.output;
