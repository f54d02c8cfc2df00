/**
 * Runs MERGE, UPDATE and DELETE with file pruning, a search for row positions, subqueries,
 * row-level conflict detection and retries.
 */
package dev.sluice.delta.dml;
