package dev.sluice.delta.sync.model;

import dev.sluice.testing.TestDatabase;
import java.nio.file.Path;
import java.sql.Connection;
import org.apache.spark.sql.SparkSession;

/**
 * The sessions of one thread.
 *
 * @param syncSession has the source as the catalog db, and the lakehouse as the catalog lake
 * @param checkSession reads and edits the targets
 * @param duckDb reads the targets' Parquet files
 */
record HistoryEnvironment(
    SparkSession syncSession,
    SparkSession checkSession,
    Connection duckDb,
    TestDatabase database,
    Path lakehouse) {}
