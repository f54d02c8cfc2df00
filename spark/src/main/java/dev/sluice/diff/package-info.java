/**
 * Compares two tables row by row, for {@code sys.diff}. It shares no state and no comparison logic
 * with sync, so that it can verify sync's result.
 */
package dev.sluice.diff;
