/**
 * Finds the rows of a remote table that changed since an earlier sync, by comparing checksums, and
 * the differences between two lists of columns.
 */
package dev.sluice.sync;
