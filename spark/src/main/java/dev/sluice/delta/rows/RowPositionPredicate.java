package dev.sluice.delta.rows;

import dev.sluice.interop.CatalystUtils;
import java.io.Serializable;
import java.util.BitSet;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArray;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.ObjectType;
import org.jspecify.annotations.Nullable;
import scala.runtime.BoxedUnit;

/** Tests in generated code whether a row is in a {@link RowBitmaps}. Each task has its own copy. */
public final class RowPositionPredicate implements Serializable {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("serial") // A HashMap is serializable.
  private final Map<Long, byte[]> serializedBitmaps;

  // A scan returns the rows of one file after another, so only one bitmap is deserialized.
  private transient @Nullable BitSet currentBitmap;
  private transient long currentFileId;

  private RowPositionPredicate(RowBitmaps rows) {
    serializedBitmaps = rows.serializeBitmaps();
  }

  /** {@code fileId} and {@code rowIndex} are BIGINT expressions that are never NULL. */
  public static Expression createExpression(
      RowBitmaps rows, Expression fileId, Expression rowIndex) {
    return CatalystUtils.createStaticInvoke(
        RowPositionPredicate.class,
        "containsRow",
        DataTypes.BooleanType,
        new Literal(new RowPositionPredicate(rows), new ObjectType(RowPositionPredicate.class)),
        fileId,
        rowIndex);
  }

  /** Public because generated code calls it. */
  public static boolean containsRow(RowPositionPredicate predicate, long fileId, long rowIndex) {
    return predicate.getBitmap(fileId).get(Math.toIntExact(rowIndex));
  }

  /** A compressed bitmap would need a binary search for each row. */
  private BitSet getBitmap(long fileId) {
    if (currentBitmap == null || fileId != currentFileId) {
      currentBitmap = decodeBitmap(serializedBitmaps.get(fileId));
      currentFileId = fileId;
    }
    return currentBitmap;
  }

  private static BitSet decodeBitmap(byte @Nullable [] bytes) {
    BitSet bitmap = new BitSet();
    if (bytes != null) {
      RoaringBitmapArray.readFrom(bytes)
          .forEach(rowIndex -> {
            bitmap.set(Math.toIntExact((Long) rowIndex));
            return BoxedUnit.UNIT;
          });
    }
    return bitmap;
  }

  @Override
  public String toString() {
    return "rows of " + serializedBitmaps.size() + " files";
  }
}
