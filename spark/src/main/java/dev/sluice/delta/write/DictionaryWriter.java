package dev.sluice.delta.write;

import dev.sluice.interop.SneakyThrows;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.bytes.BytesUtils;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.plain.PlainValuesWriter;
import org.apache.parquet.column.values.rle.RunLengthBitPackingHybridEncoder;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.array.ByteArrayMethods;
import org.jspecify.annotations.Nullable;

/**
 * Assigns dictionary IDs to the INT32, INT64 or BINARY values of a column chunk. It has the output
 * of parquet-java's {@code FallbackValuesWriter}, and uses the same encoders, but looks a value up
 * without allocation or virtual calls.
 */
final class DictionaryWriter extends ValuesWriter {
  private static final int INITIAL_CAPACITY = 16;

  /** A sparse table makes a second probe, which the CPU mispredicts, rare. */
  private static final int SLOTS_PER_ENTRY = 4;

  private static final long HASH_MULTIPLIER = 0x9e37_79b9_7f4a_7c15L;

  private final PrimitiveTypeName typeName;
  private final ParquetProperties properties;
  private final ValuesWriter plainWriter;

  /** An open-addressing table of IDs plus one. */
  private int[] slots = new int[INITIAL_CAPACITY * SLOTS_PER_ENTRY];

  /** For each ID, the integer value, or the sort key or hash of the binary value. */
  private long[] keys = new long[INITIAL_CAPACITY];

  private final List<byte[]> binaryValues = new ArrayList<>();
  private int entryCount;
  private long dictionaryBytes;

  /** The number of entries that the finished pages refer to. */
  private int usedEntryCount;

  private int[] pageIds = new int[INITIAL_CAPACITY];
  private int pageIdCount;
  private long pagePlainBytes;
  private boolean writesPlain;

  DictionaryWriter(PrimitiveTypeName typeName, ParquetProperties properties) {
    this.typeName = typeName;
    this.properties = properties;
    this.plainWriter =
        new PlainValuesWriter(
            properties.getInitialSlabSize(),
            properties.getPageSizeThreshold(),
            properties.getAllocator());
  }

  static boolean supportsType(PrimitiveTypeName typeName) {
    return typeName == PrimitiveTypeName.INT32
        || typeName == PrimitiveTypeName.INT64
        || typeName == PrimitiveTypeName.BINARY;
  }

  @Override
  public void writeInteger(int value) {
    pagePlainBytes += Integer.BYTES;
    if (writesPlain) {
      plainWriter.writeInteger(value);
    } else {
      addInteger(value, Integer.BYTES);
    }
  }

  @Override
  public void writeLong(long value) {
    pagePlainBytes += Long.BYTES;
    if (writesPlain) {
      plainWriter.writeLong(value);
    } else {
      addInteger(value, Long.BYTES);
    }
  }

  private void addInteger(long value, int size) {
    int slot = computeSlot(value);
    while (slots[slot] != 0 && keys[slots[slot] - 1] != value) {
      slot = (slot + 1) & (slots.length - 1);
    }
    addValue(slot, value, size);
  }

  /** {@code sortKey} is from {@link BinaryEncoder}, and identifies a value of up to 7 bytes. */
  void writeBytes(byte[] bytes, int offset, int length, long sortKey) {
    pagePlainBytes += Integer.BYTES + length;
    if (writesPlain) {
      plainWriter.writeBytes(Binary.fromReusedByteArray(bytes, offset, length));
      return;
    }
    boolean isKeyUnique = length < Long.BYTES;
    long key = isKeyUnique ? sortKey : hashBytes(bytes, offset, length);
    int slot = computeSlot(key);
    for (; slots[slot] != 0; slot = (slot + 1) & (slots.length - 1)) {
      int id = slots[slot] - 1;
      if (keys[id] == key && (isKeyUnique || isEqual(id, bytes, offset, length))) {
        addId(id);
        return;
      }
    }
    binaryValues.add(Arrays.copyOfRange(bytes, offset, offset + length));
    addValue(slot, key, Integer.BYTES + length);
  }

  /** The last byte differs from that of every sort key, which is a length of at most 8. */
  private static long hashBytes(byte[] bytes, int offset, int length) {
    long hash = length;
    int lastOffset = offset + length - Long.BYTES;
    for (int i = offset; i < lastOffset; i += Long.BYTES) {
      hash = mixHash(hash, bytes, i);
    }
    return mixHash(hash, bytes, lastOffset) | 0xff;
  }

  private static long mixHash(long hash, byte[] bytes, int offset) {
    return Long.rotateLeft((hash ^ RowBuffer.readLong(bytes, offset)) * HASH_MULTIPLIER, 29);
  }

  private boolean isEqual(int id, byte[] bytes, int offset, int length) {
    byte[] value = binaryValues.get(id);
    return value.length == length
        && ByteArrayMethods.arrayEquals(
            value,
            Platform.BYTE_ARRAY_OFFSET,
            bytes,
            Platform.BYTE_ARRAY_OFFSET + (long) offset,
            length);
  }

  private int computeSlot(long key) {
    return (int) ((key * HASH_MULTIPLIER) >>> Long.numberOfLeadingZeros(slots.length - 1L));
  }

  /** Adds the value in {@code slot} to the page, and first to the dictionary if it is empty. */
  private void addValue(int slot, long key, int size) {
    if (slots[slot] != 0) {
      addId(slots[slot] - 1);
      return;
    }
    addId(entryCount);
    keys[entryCount++] = key;
    slots[slot] = entryCount;
    dictionaryBytes += size;
    if (dictionaryBytes > properties.getDictionaryPageSizeThreshold()) {
      switchToPlain();
    } else if (entryCount == keys.length) {
      growTable();
    }
  }

  private void addId(int id) {
    if (pageIdCount == pageIds.length) {
      pageIds = Arrays.copyOf(pageIds, 2 * pageIdCount);
    }
    pageIds[pageIdCount++] = id;
  }

  private void growTable() {
    keys = Arrays.copyOf(keys, 2 * entryCount);
    slots = new int[keys.length * SLOTS_PER_ENTRY];
    for (int id = 0; id < entryCount; id++) {
      int slot = computeSlot(keys[id]);
      while (slots[slot] != 0) {
        slot = (slot + 1) & (slots.length - 1);
      }
      slots[slot] = id + 1;
    }
  }

  private void switchToPlain() {
    writesPlain = true;
    for (int i = 0; i < pageIdCount; i++) {
      writeEntry(pageIds[i], plainWriter);
    }
    slots = new int[0];
    keys = Arrays.copyOf(keys, usedEntryCount);
    binaryValues
        .subList(Math.min(usedEntryCount, binaryValues.size()), binaryValues.size())
        .clear();
  }

  private void writeEntry(int id, ValuesWriter writer) {
    switch (typeName) {
      case INT32 -> writer.writeInteger((int) keys[id]);
      case INT64 -> writer.writeLong(keys[id]);
      default -> writer.writeBytes(Binary.fromConstantByteArray(binaryValues.get(id)));
    }
  }

  /** Returns the plain-encoded size, because the page can still fall back to that encoding. */
  @Override
  public long getBufferedSize() {
    return pagePlainBytes;
  }

  /** The dictionary is discarded unless it makes the first page smaller. */
  @Override
  public BytesInput getBytes() {
    if (!writesPlain) {
      BytesInput encodedIds = SneakyThrows.call(this::encodeIds);
      if (usedEntryCount > 0 || encodedIds.size() + dictionaryBytes < pagePlainBytes) {
        usedEntryCount = entryCount;
        return encodedIds;
      }
      switchToPlain();
    }
    return plainWriter.getBytes();
  }

  private BytesInput encodeIds() throws IOException {
    int bitWidth = BytesUtils.getWidthFromMaxInt(entryCount - 1);
    try (RunLengthBitPackingHybridEncoder encoder =
        new RunLengthBitPackingHybridEncoder(
            bitWidth,
            properties.getInitialSlabSize(),
            properties.getPageSizeThreshold(),
            properties.getAllocator())) {
      for (int i = 0; i < pageIdCount; i++) {
        encoder.writeInt(pageIds[i]);
      }
      return BytesInput.concat(
          BytesInput.from(new byte[] {(byte) bitWidth}), copyBytes(encoder.toBytes()));
    }
  }

  @SuppressWarnings("deprecation") // The replacement is for direct buffers.
  private static BytesInput copyBytes(BytesInput bytes) {
    return SneakyThrows.call(() -> BytesInput.copy(bytes));
  }

  @Override
  @SuppressWarnings("deprecation") // Version 1 of the format has no other dictionary encoding.
  public Encoding getEncoding() {
    return writesPlain ? Encoding.PLAIN : Encoding.PLAIN_DICTIONARY;
  }

  @Override
  public void reset() {
    plainWriter.reset();
    pageIdCount = 0;
    pagePlainBytes = 0;
  }

  @Override
  @SuppressWarnings("deprecation") // Version 1 of the format has no other dictionary encoding.
  public @Nullable DictionaryPage toDictPageAndClose() {
    if (usedEntryCount == 0) {
      return null;
    }
    // The last page is finished, so the plain writer is empty.
    for (int id = 0; id < usedEntryCount; id++) {
      writeEntry(id, plainWriter);
    }
    return new DictionaryPage(plainWriter.getBytes(), usedEntryCount, Encoding.PLAIN_DICTIONARY);
  }

  @Override
  public void close() {
    plainWriter.close();
  }

  @Override
  public long getAllocatedSize() {
    return dictionaryBytes + plainWriter.getAllocatedSize();
  }

  @Override
  public String memUsageString(String prefix) {
    return prefix + " DictionaryWriter " + getAllocatedSize() + " bytes";
  }
}
