/**
 * Makes Delta tables equal to their sources: compares the rows that may have changed, and commits
 * the differences.
 */
package dev.sluice.delta.sync;
