package dev.sluice.sync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.ChecksumSupport.BucketChecksum;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Checksums of a model table, which maps each position to its row's hash. */
class TableChecksumsTest {
  private static TableChecksums computeChecksums(BucketLayout layout, Map<Long, Long> rows) {
    Map<Long, BucketChecksum> buckets = new TreeMap<>();
    rows.forEach((position, hash) -> {
      long start = position & BucketLayout.getStartMask(layout.bucketBits());
      long cell = (position - start) >> layout.getCellBits();
      buckets.merge(
          start,
          new BucketChecksum(start, 1, hash, hash * cell, hash * cell * cell),
          (sum, row) ->
              new BucketChecksum(
                  start,
                  sum.rowCount() + 1,
                  sum.hashSum() + row.hashSum(),
                  sum.weightedSum() + row.weightedSum(),
                  sum.squareWeightedSum() + row.squareWeightedSum()));
    });
    return new TableChecksums(layout, List.copyOf(buckets.values()));
  }

  private static BucketLayout createLayout(int bucketBits) {
    return new BucketLayout(List.of("id"), false, bucketBits, 0);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 3, 7, 10, 62})
  void rangesContainEveryChangedPosition(int bucketBits) {
    Random random = new Random(bucketBits);
    BucketLayout layout = createLayout(bucketBits);
    Map<Long, Long> rows = new HashMap<>();
    for (int round = 0; round < 300; round++) {
      Map<Long, Long> oldRows = Map.copyOf(rows);
      for (int count = random.nextInt(20); count > 0; count--) {
        // An overflow gives positions at both ends of the range.
        long position =
            random.nextInt(-2000, 2000) + (random.nextInt(10) == 0 ? Long.MAX_VALUE : 0);
        rows.compute(
            position, (_, hash) -> hash != null && random.nextBoolean() ? null : random.nextLong());
      }

      ChangedRanges changes =
          computeChecksums(layout, rows).findChanges(computeChecksums(layout, oldRows));

      List<ChangedRanges.Range> ranges = changes.mergeRanges();
      Stream.concat(rows.keySet().stream(), oldRows.keySet().stream())
          .forEach(position -> {
            boolean isInRanges =
                ranges.stream()
                    .anyMatch(range -> range.low() <= position && position <= range.high());
            assertThat(changes.containsPosition(position)).isEqualTo(isInRanges);
            assertThat(isInRanges || Objects.equals(rows.get(position), oldRows.get(position)))
                .isTrue();
          });
    }
  }

  @Test
  void locatesUpToTwoChangesOfABucket() {
    Random random = new Random(1);
    Map<Long, Long> rows = new HashMap<>();
    LongStream.range(-64, 256).forEach(position -> rows.put(position, random.nextLong()));
    TableChecksums before = computeChecksums(createLayout(6), rows);
    LongStream.of(-1, 128, 191, 200, 210, 220)
        .forEach(position -> rows.put(position, random.nextLong()));
    rows.remove(65L);

    assertThat(computeChecksums(createLayout(6), rows).findChanges(before).mergeRanges())
        .containsExactly(
            new ChangedRanges.Range(-1, -1),
            new ChangedRanges.Range(65, 65),
            new ChangedRanges.Range(128, 128),
            new ChangedRanges.Range(191, 255));
  }

  @Test
  void stateSurvivesEncodingAndRejectsCorruptOrNewerFiles() throws IOException {
    TableChecksums checksums =
        computeChecksums(createLayout(6), Map.of(Long.MIN_VALUE, -1L, 5L, 2L, Long.MAX_VALUE, 3L));
    SyncState state =
        new SyncState(
            Map.of("server", "a", "label 1", "b"), Map.of("id", 3), "comments", checksums);
    byte[] bytes = state.encode();

    assertThat(SyncState.decode("file", bytes)).contains(state);
    assertThat(SyncState.decode("file", Arrays.copyOf(bytes, bytes.length - 1))).isEmpty();
    assertThat(SyncState.decode("file", new byte[0])).isEmpty();
    assertThat(state.isValidFor(Map.of("server", "a", "label 2", "c"))).isTrue();
    assertThat(state.isValidFor(Map.of("server", "a", "label 1", "c"))).isFalse();

    ByteBuffer newerFile = ByteBuffer.allocate(8).putInt(2);
    CRC32 crc = new CRC32();
    crc.update(newerFile.array(), 0, 4);
    assertThatThrownBy(
            () -> SyncState.decode("file", newerFile.putInt((int) crc.getValue()).array()))
        .isInstanceOfSatisfying(
            SluiceException.class,
            error ->
                assertThat(error.getErrorCondition())
                    .isEqualTo(ErrorCondition.UNSUPPORTED_FORMAT_VERSION));
  }
}
