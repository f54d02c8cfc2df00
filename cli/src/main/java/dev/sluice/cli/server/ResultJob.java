package dev.sluice.cli.server;

import dev.sluice.cli.output.QueryResult;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.rpc.RpcCallContext;
import org.apache.spark.rpc.RpcEndpoint;
import org.apache.spark.rpc.RpcEndpointRef;
import org.apache.spark.rpc.RpcEnv;
import org.apache.spark.rpc.RpcTimeout;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.util.RpcUtils;
import scala.Option;
import scala.PartialFunction;
import scala.concurrent.duration.FiniteDuration;
import scala.reflect.ClassTag;
import scala.runtime.AbstractPartialFunction;
import scala.runtime.BoxedUnit;

/**
 * Runs a query, whose tasks encode their rows and send them to a {@link ResultBuffer} over Spark's
 * RPC.
 */
final class ResultJob {
  /** A task waits for as long as its client reads, and cancellation interrupts it. */
  private static final RpcTimeout TASK_TIMEOUT =
      new RpcTimeout(FiniteDuration.apply(365, TimeUnit.DAYS), "");

  private sealed interface TaskMessage extends Serializable {}

  private record StartPartition(int index) implements TaskMessage {}

  @SuppressWarnings("ArrayRecordComponent") // Messages are never compared.
  private record AddBatch(int index, long attemptId, byte[] bytes) implements TaskMessage {}

  private record CompletePartition(int index, long attemptId) implements TaskMessage {}

  private ResultJob() {}

  static void runQuery(QueryExecution execution, BatchEncoder encoder, ResultBuffer buffer) {
    SQLExecution.withNewExecutionId(
        execution,
        Option.apply("collect"),
        () -> {
          if (QueryResult.isSmall(execution.optimizedPlan())) {
            encoder.encodeRows(
                List.of(execution.executedPlan().executeCollect()).iterator(),
                bytes -> buffer.addBatch(0, 0, bytes, () -> {}));
            buffer.completePartition(0, 0);
          } else {
            runTasks(execution, encoder, buffer);
          }
          return BoxedUnit.UNIT;
        });
    buffer.completeResult();
  }

  private static void runTasks(
      QueryExecution execution, BatchEncoder encoder, ResultBuffer buffer) {
    RpcEnv rpcEnv = SparkEnv.get().rpcEnv();
    String endpointName = "sluice-result-" + UUID.randomUUID();
    RpcEndpointRef endpoint =
        rpcEnv.setupEndpoint(endpointName, new BufferEndpoint(rpcEnv, buffer));
    try {
      execution.toRdd().toJavaRDD().foreachPartition(new SendPartition(endpointName, encoder));
    } finally {
      rpcEnv.stop(endpoint);
    }
  }

  private record SendPartition(String endpointName, BatchEncoder encoder)
      implements VoidFunction<Iterator<InternalRow>> {
    @Override
    public void call(Iterator<InternalRow> rows) {
      TaskContext task = TaskContext.get();
      SparkEnv env = SparkEnv.get();
      RpcEndpointRef endpoint = RpcUtils.makeDriverRef(endpointName, env.conf(), env.rpcEnv());
      Consumer<TaskMessage> sender =
          message -> {
            task.killTaskIfInterrupted();
            endpoint.askSync(message, TASK_TIMEOUT, ClassTag.apply(Boolean.class));
          };
      sender.accept(new StartPartition(task.partitionId()));
      encoder.encodeRows(
          rows,
          bytes -> sender.accept(new AddBatch(task.partitionId(), task.taskAttemptId(), bytes)));
      sender.accept(new CompletePartition(task.partitionId(), task.taskAttemptId()));
    }
  }

  private record BufferEndpoint(RpcEnv rpcEnv, ResultBuffer buffer) implements RpcEndpoint {
    @Override
    public PartialFunction<Object, BoxedUnit> receiveAndReply(RpcCallContext context) {
      return new AbstractPartialFunction<>() {
        @Override
        public boolean isDefinedAt(Object message) {
          return message instanceof TaskMessage;
        }

        @Override
        public BoxedUnit apply(Object message) {
          try {
            handleMessage((TaskMessage) message, () -> context.reply(true));
          } catch (RuntimeException e) {
            context.sendFailure(e);
          }
          return BoxedUnit.UNIT;
        }
      };
    }

    private void handleMessage(TaskMessage message, Runnable acknowledgement) {
      switch (message) {
        case AddBatch(int index, long attemptId, byte[] bytes) ->
            buffer.addBatch(index, attemptId, bytes, acknowledgement);
        case StartPartition(int index) -> {
          buffer.startPartition(index);
          acknowledgement.run();
        }
        case CompletePartition(int index, long attemptId) -> {
          buffer.completePartition(index, attemptId);
          acknowledgement.run();
        }
      }
    }
  }
}
