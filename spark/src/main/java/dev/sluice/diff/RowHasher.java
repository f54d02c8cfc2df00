package dev.sluice.diff;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.ObjectType;

/** Hashes some columns of a row. It is public because generated code calls it. */
public final class RowHasher implements Serializable {
  private static final long serialVersionUID = 1L;

  private final ValueHasher[] columnHashers;
  private final long seed;

  private RowHasher(ValueHasher[] columnHashers, long seed) {
    this.columnHashers = columnHashers;
    this.seed = seed;
  }

  /** Returns an expression for the 64-bit hash of {@code columns}, on one side of a comparison. */
  static Expression createHash(List<ColumnPair> columns, long seed) {
    ValueHasher[] columnHashers =
        columns.stream()
            .map(pair -> ValueHashers.create(pair.column().dataType(), pair.other().dataType()))
            .toArray(ValueHasher[]::new);
    return CatalystUtils.createStaticInvoke(
        RowHasher.class,
        "hashRow",
        DataTypes.LongType,
        new Literal(new RowHasher(columnHashers, seed), new ObjectType(RowHasher.class)),
        CreateStruct.apply(
            ScalaConverters.<Expression>toScalaSeq(
                columns.stream().map(ColumnPair::column).toList())));
  }

  public static long hashRow(RowHasher hasher, InternalRow row) {
    long hash = hasher.seed;
    for (int i = 0; i < hasher.columnHashers.length; i++) {
      hash = hasher.columnHashers[i].hashNullable(row, i, hash);
    }
    return hash;
  }

  @Override
  public String toString() {
    return "seed " + seed;
  }
}
