package dev.sluice.diff;

import java.io.Serializable;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.XXH64;

/** Hashes the values of one type. Two values have the same hash if they count as equal. */
@FunctionalInterface
interface ValueHasher extends Serializable {
  /** Returns the hash of the value at {@code ordinal}, which is not NULL. */
  long hash(SpecializedGetters values, int ordinal, long seed);

  /** Spark's own hash skips NULL, so that (NULL, 1) and (1, NULL) would be equal. */
  default long hashNullable(SpecializedGetters values, int ordinal, long seed) {
    return values.isNullAt(ordinal) ? XXH64.hashInt(0, ~seed) : hash(values, ordinal, seed);
  }
}
