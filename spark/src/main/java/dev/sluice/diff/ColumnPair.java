package dev.sluice.diff;

import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/** A column of one table, and the column of the other table that it is compared with. */
record ColumnPair(Attribute column, Attribute other) {
  static List<ColumnPair> swapSides(List<ColumnPair> pairs) {
    return pairs.stream().map(pair -> new ColumnPair(pair.other, pair.column)).toList();
  }
}
