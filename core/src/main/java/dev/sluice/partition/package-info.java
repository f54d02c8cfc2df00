/**
 * Decides whether a statement is partitioned and computes the boundaries: page ranges, or value
 * ranges of a column.
 */
package dev.sluice.partition;
