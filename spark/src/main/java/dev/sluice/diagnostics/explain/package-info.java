/**
 * {@code EXPLAIN ANALYZE}: runs a statement, and formats a summary of its metrics and its plans.
 */
package dev.sluice.diagnostics.explain;
