package dev.sluice.sync;

import dev.sluice.common.io.FormatVersions;
import dev.sluice.connector.ChecksumSupport.BucketChecksum;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.zip.CRC32;

/**
 * The checksums of a source table in a snapshot whose rows equal those of one commit of the target.
 *
 * @param fingerprints see {@link ChecksumSupport.TableDefinition}
 * @param commentHash a hash of the comments of the table and its columns
 */
public record SyncState(
    Map<String, String> fingerprints,
    Map<String, Integer> columnIds,
    String commentHash,
    TableChecksums checksums) {
  private static final int FORMAT_VERSION = 1;

  /** Returns whether a row whose hash is unchanged still has the same values. */
  public boolean isValidFor(Map<String, String> currentFingerprints) {
    return fingerprints.entrySet().stream()
        .allMatch(stored ->
            stored
                .getValue()
                .equals(currentFingerprints.getOrDefault(stored.getKey(), stored.getValue())));
  }

  /** Every format version starts with its number, and ends with a CRC of the preceding bytes. */
  public byte[] encode() throws IOException {
    ByteArrayOutputStream header = new ByteArrayOutputStream();
    DataOutputStream output = new DataOutputStream(header);
    output.writeInt(FORMAT_VERSION);
    writeStrings(output, List.copyOf(fingerprints.keySet()));
    writeStrings(output, List.copyOf(fingerprints.values()));
    writeStrings(output, List.copyOf(columnIds.keySet()));
    writeStrings(output, columnIds.values().stream().map(String::valueOf).toList());
    output.writeUTF(commentHash);
    BucketLayout layout = checksums.layout();
    writeStrings(output, layout.columns());
    output.writeBoolean(layout.isHashed());
    output.writeInt(layout.bucketBits());
    output.writeLong(layout.plannedRowCount());
    boolean hasSquareSums =
        checksums.buckets().stream().anyMatch(bucket -> bucket.squareWeightedSum() != 0);
    output.writeBoolean(hasSquareSums);
    output.writeInt(checksums.buckets().size());
    // A variable-length integer has at most 10 bytes.
    ByteBuffer buffer =
        ByteBuffer.allocate(
            header.size() + checksums.buckets().size() * (20 + 3 * Long.BYTES) + Integer.BYTES);
    buffer.put(header.toByteArray());
    long previousStart = 0;
    for (BucketChecksum bucket : checksums.buckets()) {
      putVariableLong(buffer, (bucket.bucket() - previousStart) >>> layout.bucketBits());
      putVariableLong(buffer, bucket.rowCount());
      buffer.putLong(bucket.hashSum()).putLong(bucket.weightedSum());
      if (hasSquareSums) {
        buffer.putLong(bucket.squareWeightedSum());
      }
      previousStart = bucket.bucket();
    }
    buffer.putInt(computeCrc(buffer.array(), buffer.position()));
    return Arrays.copyOf(buffer.array(), buffer.position());
  }

  /**
   * Returns empty if {@code bytes} are corrupt, and throws if a newer version of Sluice wrote them.
   */
  public static Optional<SyncState> decode(String path, byte[] bytes) throws IOException {
    int contentLength = bytes.length - Integer.BYTES;
    if (contentLength < Integer.BYTES
        || ByteBuffer.wrap(bytes).getInt(contentLength) != computeCrc(bytes, contentLength)) {
      return Optional.empty();
    }
    DataInputStream input = new DataInputStream(new ByteArrayInputStream(bytes));
    FormatVersions.checkSupported(path, input.readInt(), FORMAT_VERSION);
    Map<String, String> fingerprints = readMap(input, Function.identity());
    Map<String, Integer> columnIds = readMap(input, Integer::valueOf);
    String commentHash = input.readUTF();
    BucketLayout layout =
        new BucketLayout(
            readStrings(input), input.readBoolean(), input.readInt(), input.readLong());
    boolean hasSquareSums = input.readBoolean();
    int bucketCount = input.readInt();
    ByteBuffer buffer = ByteBuffer.wrap(bytes).position(bytes.length - input.available());
    List<BucketChecksum> buckets = new ArrayList<>(bucketCount);
    long start = 0;
    for (int i = 0; i < bucketCount; i++) {
      start += getVariableLong(buffer) << layout.bucketBits();
      buckets.add(
          new BucketChecksum(
              start,
              getVariableLong(buffer),
              buffer.getLong(),
              buffer.getLong(),
              hasSquareSums ? buffer.getLong() : 0));
    }
    return Optional.of(
        new SyncState(fingerprints, columnIds, commentHash, new TableChecksums(layout, buckets)));
  }

  private static void writeStrings(DataOutput output, List<String> strings) throws IOException {
    output.writeInt(strings.size());
    for (String string : strings) {
      output.writeUTF(string);
    }
  }

  private static List<String> readStrings(DataInput input) throws IOException {
    List<String> strings = new ArrayList<>();
    for (int count = input.readInt(); count > 0; count--) {
      strings.add(input.readUTF());
    }
    return strings;
  }

  private static <T> Map<String, T> readMap(DataInput input, Function<String, T> valueParser)
      throws IOException {
    List<String> keys = readStrings(input);
    List<String> values = readStrings(input);
    Map<String, T> entries = new HashMap<>();
    for (int i = 0; i < keys.size(); i++) {
      entries.put(keys.get(i), valueParser.apply(values.get(i)));
    }
    return entries;
  }

  private static void putVariableLong(ByteBuffer buffer, long value) {
    long remainingBits = value;
    for (; remainingBits >>> 7 != 0; remainingBits >>>= 7) {
      buffer.put((byte) (remainingBits | 0x80));
    }
    buffer.put((byte) remainingBits);
  }

  private static long getVariableLong(ByteBuffer buffer) {
    long value = 0;
    for (int shift = 0; ; shift += 7) {
      byte nextByte = buffer.get();
      value |= (nextByte & 0x7fL) << shift;
      if (nextByte >= 0) {
        return value;
      }
    }
  }

  private static int computeCrc(byte[] bytes, int length) {
    CRC32 crc = new CRC32();
    crc.update(bytes, 0, length);
    return (int) crc.getValue();
  }
}
