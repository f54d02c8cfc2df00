/**
 * Readers of CSV and JSON files that return each value unchanged or fail, and the rule that selects
 * them instead of Spark's.
 */
package dev.sluice.files;
