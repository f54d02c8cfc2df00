package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;

/**
 * Receives a result's batches from concurrent tasks, and returns them in partition order. Batches
 * beyond {@code maxMemoryBytes} are spilled to disk, so that a slow client does not occupy Spark's
 * task slots. Beyond {@code maxTotalBytes}, tasks wait.
 */
final class ResultBuffer implements AutoCloseable {
  private sealed interface Batch {}

  @SuppressWarnings("ArrayRecordComponent") // Batches are never compared.
  private record MemoryBatch(byte[] bytes) implements Batch {}

  private record FileBatch(Path file) implements Batch {}

  private static final class Partition {
    private final Queue<Batch> batches = new ArrayDeque<>();
    private long attemptId = -1;
    private boolean isComplete;

    /** The acknowledgement for which the partition's task is waiting. */
    private @Nullable Runnable deferredAcknowledgement;
  }

  private final long maxMemoryBytes;
  private final long maxTotalBytes;
  private final Supplier<Path> spillFileFactory;
  private final Map<Integer, Partition> partitions = new HashMap<>();
  private final Set<Partition> blockedPartitions = new HashSet<>();
  private int currentIndex;
  private long memoryBytes;
  private long totalBytes;
  private boolean isComplete;
  private @Nullable RuntimeException failure;

  ResultBuffer(long maxMemoryBytes, long maxTotalBytes, Supplier<Path> spillFileFactory) {
    this.maxMemoryBytes = maxMemoryBytes;
    this.maxTotalBytes = maxTotalBytes;
    this.spillFileFactory = spillFileFactory;
  }

  synchronized void startPartition(int index) {
    getPartition(index);
    releaseTasks();
  }

  /** Runs {@code acknowledgement} when the task may send another batch. */
  synchronized void addBatch(int index, long attemptId, byte[] bytes, Runnable acknowledgement) {
    Partition partition = claimPartition(index, attemptId);
    if (memoryBytes + bytes.length <= maxMemoryBytes) {
      partition.batches.add(new MemoryBatch(bytes));
      memoryBytes += bytes.length;
    } else {
      partition.batches.add(spillBatch(bytes));
    }
    totalBytes += bytes.length;
    partition.deferredAcknowledgement = acknowledgement;
    blockedPartitions.add(partition);
    releaseTasks();
    notifyAll();
  }

  synchronized void completePartition(int index, long attemptId) {
    claimPartition(index, attemptId).isComplete = true;
    notifyAll();
  }

  /** Marks the end of the query, whose partitions are all complete. */
  synchronized void completeResult() {
    isComplete = true;
    notifyAll();
  }

  /**
   * Discards the batches. Each later call by a task or the reader throws the first {@code cause}.
   */
  synchronized void fail(RuntimeException cause) {
    if (failure == null) {
      failure = cause;
      partitions.values().stream()
          .flatMap(partition -> partition.batches.stream())
          .forEach(batch -> {
            if (batch instanceof FileBatch(Path file)) {
              FileUtils.deleteQuietly(file.toFile());
            }
          });
      partitions.clear();
      releaseTasks();
      notifyAll();
    }
  }

  /** Waits for the next batch. Returns empty at the end of the result. */
  synchronized Optional<byte[]> takeBatch() throws InterruptedException, IOException {
    while (true) {
      throwIfFailed();
      Partition partition = partitions.get(currentIndex);
      if (partition != null && !partition.batches.isEmpty()) {
        byte[] bytes = removeBytes(partition.batches.remove());
        releaseTasks();
        return Optional.of(bytes);
      }
      if (partition != null && partition.isComplete) {
        currentIndex++;
        releaseTasks();
      } else if (isComplete) {
        return Optional.empty();
      } else {
        wait();
      }
    }
  }

  synchronized boolean hasBlockedTask() {
    return !blockedPartitions.isEmpty();
  }

  synchronized void throwIfFailed() {
    if (failure != null) {
      throw failure;
    }
  }

  private Partition getPartition(int index) {
    throwIfFailed();
    return partitions.computeIfAbsent(index, _ -> new Partition());
  }

  /** Another attempt may compute the rows in another order, so it cannot continue a partition. */
  private Partition claimPartition(int index, long attemptId) {
    Partition partition = getPartition(index);
    if (partition.attemptId != -1 && partition.attemptId != attemptId) {
      throw new SluiceException(
          ErrorCondition.SNAPSHOT_LOST,
          "The task for partition %s of the result failed after it had sent rows. Retry the query."
              .formatted(index));
    }
    partition.attemptId = attemptId;
    return partition;
  }

  /** The current partition must always progress, even if its task still needs a slot. */
  private void releaseTasks() {
    Partition current = partitions.get(currentIndex);
    for (Partition partition : List.copyOf(blockedPartitions)) {
      if (totalBytes <= maxTotalBytes
          || current == null
          || (partition.equals(current) && current.batches.isEmpty())) {
        blockedPartitions.remove(partition);
        Objects.requireNonNull(partition.deferredAcknowledgement).run();
      }
    }
  }

  private FileBatch spillBatch(byte[] bytes) {
    Path file = spillFileFactory.get();
    try {
      return new FileBatch(Files.write(file, bytes));
    } catch (IOException e) {
      FileUtils.deleteQuietly(file.toFile());
      throw new SluiceException(
          ErrorCondition.IO_ERROR, "Cannot buffer the result in spark.local.dir: " + e, e);
    }
  }

  private byte[] removeBytes(Batch batch) throws IOException {
    byte[] bytes =
        switch (batch) {
          case MemoryBatch(byte[] content) -> {
            memoryBytes -= content.length;
            yield content;
          }
          case FileBatch(Path file) -> {
            byte[] content = Files.readAllBytes(file);
            Files.delete(file);
            yield content;
          }
        };
    totalBytes -= bytes.length;
    return bytes;
  }

  @Override
  public void close() {
    fail(new SluiceException(ErrorCondition.OPERATION_CANCELED, "The result is closed."));
  }
}
