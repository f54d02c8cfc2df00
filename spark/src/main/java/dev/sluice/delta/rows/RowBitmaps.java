package dev.sluice.delta.rows;

import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInput;
import java.io.ObjectOutput;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArray;
import org.apache.spark.sql.delta.deletionvectors.RoaringBitmapArrayFormat;

/** A mutable set of row positions. A position is a file's ID, and a row's index in that file. */
public final class RowBitmaps implements Externalizable {
  private static final long serialVersionUID = 1;

  @SuppressWarnings("serial") // Not transient, because Kryo serializes the fields.
  private final Map<Long, RoaringBitmapArray> bitmapsByFileId = new TreeMap<>();

  public void addRow(long fileId, long rowIndex) {
    getOrCreateBitmap(fileId).add(rowIndex);
  }

  public void addRows(RowBitmaps other) {
    other.bitmapsByFileId.forEach((fileId, bitmap) -> getOrCreateBitmap(fileId).merge(bitmap));
  }

  @Override
  public void writeExternal(ObjectOutput output) throws IOException {
    output.writeObject(serializeBitmaps());
  }

  @Override
  public void readExternal(ObjectInput input) throws IOException, ClassNotFoundException {
    ((Map<?, ?>) input.readObject())
        .forEach((fileId, bytes) ->
            bitmapsByFileId.put((Long) fileId, RoaringBitmapArray.readFrom((byte[]) bytes)));
  }

  Map<Long, byte[]> serializeBitmaps() {
    Map<Long, byte[]> serializedBitmaps = new HashMap<>();
    bitmapsByFileId.forEach(
        (fileId, bitmap) -> serializedBitmaps.put(fileId, serializeBitmap(bitmap)));
    return serializedBitmaps;
  }

  /** Returns the IDs of the files that have a row in this set, in ascending order. */
  public List<Long> getFileIds() {
    return List.copyOf(bitmapsByFileId.keySet());
  }

  public long countRows() {
    return countRows(getFileIds());
  }

  public long countRows(List<Long> fileIds) {
    return fileIds.stream()
        .map(bitmapsByFileId::get)
        .filter(Objects::nonNull)
        .mapToLong(RoaringBitmapArray::cardinality)
        .sum();
  }

  RoaringBitmapArray getOrCreateBitmap(long fileId) {
    return bitmapsByFileId.computeIfAbsent(fileId, key -> new RoaringBitmapArray());
  }

  static byte[] serializeBitmap(RoaringBitmapArray bitmap) {
    bitmap.runOptimize();
    return bitmap.serializeAsByteArray(RoaringBitmapArrayFormat.Portable());
  }
}
