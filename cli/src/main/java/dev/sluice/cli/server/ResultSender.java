package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.arrow.flight.FlightProducer.ServerStreamListener;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorLoader;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ReadChannel;
import org.apache.arrow.vector.ipc.message.ArrowRecordBatch;
import org.apache.arrow.vector.ipc.message.MessageSerializer;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.util.ArrowUtils;

/** Streams results to clients, no faster than they read. */
record ResultSender(Executor executor, Duration idleTimeout) {
  private static final long MAX_MEMORY_BYTES = 8 << 20;
  private static final long MAX_BUFFERED_BYTES = 512 << 20;

  /** How long a client may pause while its tasks wait, and so deny their slots to other clients. */
  private static final Duration BLOCKED_TASK_TIMEOUT = Duration.ofMinutes(1);

  private static final long POLL_MILLIS = 250;

  /**
   * Returns at once, because gRPC reports that the stream is ready only after the call's handler
   * has returned. Closes {@code operation} at the end of the result.
   */
  void startSending(
      Operation operation, Dataset<Row> result, BatchEncoder encoder, ServerStreamListener stream) {
    ResultBuffer buffer =
        new ResultBuffer(
            MAX_MEMORY_BYTES,
            MAX_BUFFERED_BYTES,
            () ->
                SparkEnv.get()
                    .blockManager()
                    .diskBlockManager()
                    .createTempLocalBlock()
                    ._2()
                    .toPath());
    Semaphore readyEvents = new Semaphore(0);
    stream.setOnReadyHandler(readyEvents::release);
    operation.addCancellationListener(buffer::fail);
    executor.execute(() -> {
      try {
        operation.run(() -> {
          ResultJob.runQuery(result.queryExecution(), encoder, buffer);
          return true;
        });
      } catch (RuntimeException e) {
        buffer.fail(e);
      }
    });
    executor.execute(() -> {
      try {
        sendBatches(buffer, encoder.createArrowSchema(), stream, readyEvents);
        operation.close();
        stream.completed();
      } catch (Throwable e) { // A client would wait forever for a stream that does not end.
        stream.error(operation.translateError(e));
        operation.cancel("The statement's result cannot be sent.");
      } finally {
        operation.close();
        buffer.close();
      }
    });
  }

  private void sendBatches(
      ResultBuffer buffer, Schema schema, ServerStreamListener stream, Semaphore readyEvents)
      throws InterruptedException, IOException {
    BufferAllocator allocator = ArrowUtils.rootAllocator();
    try (VectorSchemaRoot root = VectorSchemaRoot.create(schema, allocator)) {
      VectorLoader loader = new VectorLoader(root);
      Optional<byte[]> bytes = buffer.takeBatch();
      stream.start(root);
      while (bytes.isPresent()) {
        try (ArrowRecordBatch batch =
            MessageSerializer.deserializeRecordBatch(
                new ReadChannel(Channels.newChannel(new ByteArrayInputStream(bytes.get()))),
                allocator)) {
          loader.load(batch);
        }
        awaitReady(buffer, stream, readyEvents);
        stream.putNext();
        bytes = buffer.takeBatch();
      }
    }
  }

  private void awaitReady(ResultBuffer buffer, ServerStreamListener stream, Semaphore readyEvents)
      throws InterruptedException {
    long startNanos = System.nanoTime();
    while (!stream.isReady()) {
      buffer.throwIfFailed();
      Duration elapsed = Duration.ofNanos(System.nanoTime() - startNanos);
      if (elapsed.compareTo(idleTimeout) > 0
          || (elapsed.compareTo(BLOCKED_TASK_TIMEOUT) > 0 && buffer.hasBlockedTask())) {
        throw new SluiceException(
            ErrorCondition.QUERY_TIMEOUT,
            "The query was canceled because the client read no row for %s seconds."
                .formatted(elapsed.toSeconds()));
      }
      if (readyEvents.tryAcquire(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
        readyEvents.drainPermits();
      }
    }
  }
}
