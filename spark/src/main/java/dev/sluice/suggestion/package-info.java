/** Adds the similar names that exist to Spark's errors for a missing catalog, schema or table. */
package dev.sluice.suggestion;
