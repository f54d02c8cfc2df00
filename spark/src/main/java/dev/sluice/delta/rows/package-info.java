/**
 * Rows of a Delta table by their positions in its data files: scans of given files, sets of
 * positions, and the deletion vectors that remove them.
 */
package dev.sluice.delta.rows;
