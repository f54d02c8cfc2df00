package dev.sluice.vectorized.plan;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TaskLayoutTest {
  @Test
  void balancesGroupsBySize() {
    assertThat(new TaskLayout(2, 1).groupFiles(List.of(10L, 40L, 10L, 20L, 0L)))
        .containsExactly(List.of(1, 4), List.of(0, 2, 3));
  }

  @Test
  void createsNoMoreGroupsThanFilesAndAtLeastOne() {
    assertThat(new TaskLayout(8, 2).groupFiles(List.of(2L, 1L)))
        .containsExactly(List.of(0), List.of(1));
    assertThat(new TaskLayout(8, 2).groupFiles(List.of())).containsExactly(List.of());
  }

  @Test
  void createsMultipleOfSlotCountForLargeInput() {
    assertThat(new TaskLayout(4, 2).groupFiles(Collections.nCopies(100, 100L << 20))).hasSize(12);
  }

  @ParameterizedTest
  @CsvSource({
    // Small inputs suit any cluster.
    "800, 100, 800, 100000, 256, true",
    // Each task reads the other inputs, so more slots need a larger divided input.
    "2, 2, 2, 600, 400, true",
    "16, 4, 16, 600, 400, false",
    "16, 4, 16, 2000, 400, true",
    // One task uses the slots of one executor.
    "16, 4, 1, 0, 1000, true",
    "32, 8, 1, 0, 1000, false",
    "2, 1, 1, 0, 3000, false"
  })
  void comparesRepeatedReadsWithShuffle(
      int slotCount,
      int executorCount,
      int taskCount,
      long dividedMegabytes,
      long undividedMegabytes,
      boolean expected) {
    assertThat(
            new TaskLayout(slotCount, executorCount)
                .outperformsShuffle(taskCount, dividedMegabytes << 20, undividedMegabytes << 20))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"1, 4", "3, 4", "6, 2", "12, 1", "24, 1"})
  void grantsIdleSlotsOfOneExecutorAtMost(int taskCount, int expectedSlotCount) {
    assertThat(new TaskLayout(12, 3).getSlotsPerTask(taskCount)).isEqualTo(expectedSlotCount);
  }
}
