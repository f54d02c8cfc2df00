/**
 * Writes the data files of Delta tables a column at a time, and derives each file's statistics from
 * the writer instead of aggregating every row again.
 */
package dev.sluice.delta.write;
