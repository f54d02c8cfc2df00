package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.common.error.ErrorCondition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResultBufferTest {
  @TempDir private Path directory;
  private final List<String> acknowledged = new ArrayList<>();
  private final ResultBuffer buffer =
      new ResultBuffer(2, 4, () -> directory.resolve(UUID.randomUUID().toString()));

  private void addBatch(int partitionIndex, String content) {
    buffer.addBatch(
        partitionIndex, partitionIndex, content.getBytes(UTF_8), () -> acknowledged.add(content));
  }

  private String takeBatch() throws Exception {
    return buffer.takeBatch().map(bytes -> new String(bytes, UTF_8)).orElse("end");
  }

  @Test
  void spillsThenBlocksTasksUntilBatchesAreRead() throws Exception {
    buffer.startPartition(0);
    Stream.of("b1", "b2", "b3").forEach(content -> addBatch(1, content));
    addBatch(0, "a1");
    assertThat(acknowledged).containsExactly("b1", "b2");
    assertThat(directory.toFile().list()).hasSize(3);

    assertThat(takeBatch()).isEqualTo("a1");
    assertThat(acknowledged).containsExactly("b1", "b2", "a1");
    buffer.completePartition(0, 0);
    assertThat(takeBatch()).isEqualTo("b1");
    assertThat(buffer.hasBlockedTask()).isFalse();
    buffer.completePartition(1, 1);
    buffer.completeResult();
    assertThat(List.of(takeBatch(), takeBatch(), takeBatch())).containsExactly("b2", "b3", "end");
    assertThat(directory).isEmptyDirectory();
  }

  @Test
  void blocksNoTaskWhileCurrentPartitionNeedsSlot() {
    Stream.of("b1", "b2", "b3").forEach(content -> addBatch(1, content));

    assertThat(acknowledged).hasSize(3);
  }

  @Test
  void rejectsSecondAttemptOfPartitionThatSentRows() {
    addBatch(0, "a1");

    assertThatThrownBy(() -> buffer.completePartition(0, 7))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.SNAPSHOT_LOST);
  }

  @Test
  void deletesFilesAndReleasesTasksOnClose() {
    Stream.of("a1", "a2", "a3").forEach(content -> addBatch(0, content));
    buffer.close();

    assertThat(directory).isEmptyDirectory();
    assertThat(acknowledged).hasSize(3);
    assertThatThrownBy(() -> addBatch(0, "a4"))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.OPERATION_CANCELED);
  }
}
