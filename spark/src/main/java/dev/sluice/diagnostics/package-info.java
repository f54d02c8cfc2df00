/**
 * Attributes Spark's executions and Sluice's remote statements to the user's statement, and keeps
 * the recent statements as {@code sys.query_history}.
 */
package dev.sluice.diagnostics;
