package dev.sluice.cli.output;

import com.google.common.collect.Iterators;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.Iterator;
import java.util.List;
import org.apache.commons.collections4.IterableUtils;
import org.apache.commons.collections4.iterators.LazyIteratorChain;
import org.apache.spark.SparkEnv;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.plans.logical.CommandResult;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.storage.BlockResult;
import org.apache.spark.storage.RDDBlockId;
import org.apache.spark.storage.StorageLevel;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * The rows of a completed query, which can be iterated repeatedly. They are persisted on disk,
 * because Spark's {@code toLocalIterator} keeps a whole partition in memory.
 */
public final class QueryResult implements Iterable<InternalRow>, AutoCloseable {
  private static final long MAX_COLLECTED_ROWS = 1000;

  private final List<ResultColumn> columns;
  private final Iterable<InternalRow> rows;
  private final Runnable releaseAction;

  private QueryResult(
      List<ResultColumn> columns, Iterable<InternalRow> rows, Runnable releaseAction) {
    this.columns = columns;
    this.rows = rows;
    this.releaseAction = releaseAction;
  }

  public static QueryResult of(Dataset<Row> query) {
    String timeZone = query.sparkSession().conf().get("spark.sql.session.timeZone");
    List<ResultColumn> columns = ResultColumn.fromSchema(query.schema(), timeZone);
    QueryExecution execution = query.queryExecution();
    return SQLExecution.withNewExecutionId(
        execution,
        Option.apply("collect"),
        () ->
            isSmall(execution.optimizedPlan())
                ? new QueryResult(
                    columns, List.of(execution.executedPlan().executeCollect()), () -> {})
                : persistOnDisk(columns, execution));
  }

  /**
   * Returns a view that runs {@code check} before each row. The check may throw to stop the
   * iteration.
   */
  public QueryResult withRowCheck(Runnable check) {
    return new QueryResult(
        columns,
        IterableUtils.transformedIterable(
            rows,
            row -> {
              check.run();
              return row;
            }),
        releaseAction);
  }

  public List<ResultColumn> getColumns() {
    return columns;
  }

  @Override
  public Iterator<InternalRow> iterator() {
    return rows.iterator();
  }

  @Override
  public void close() {
    releaseAction.run();
  }

  /** Collecting lets a LIMIT stop at the first partitions that satisfy it. */
  public static boolean isSmall(LogicalPlan plan) {
    return plan instanceof CommandResult
        || (plan.maxRows().isDefined() && (Long) plan.maxRows().get() <= MAX_COLLECTED_ROWS);
  }

  private static QueryResult persistOnDisk(List<ResultColumn> columns, QueryExecution execution) {
    JavaRDD<byte[]> chunks =
        execution
            .toRdd()
            .toJavaRDD()
            .mapPartitions(RowChunks::encodeRows)
            .persist(StorageLevel.DISK_ONLY());
    QueryResult result =
        new QueryResult(
            columns,
            () ->
                Iterators.concat(
                    Iterators.transform(
                        new PersistedChunkIterator(chunks),
                        chunk -> RowChunks.decodeRows(chunk, columns.size()))),
            () -> chunks.unpersist(true));
    try {
      chunks.foreachPartition(partitionChunks -> {});
      return result;
    } catch (Exception e) {
      result.close();
      throw e;
    }
  }

  /** Streams one partition after another from the executors' disks. */
  private static final class PersistedChunkIterator extends LazyIteratorChain<byte[]> {
    private final JavaRDD<byte[]> chunks;

    PersistedChunkIterator(JavaRDD<byte[]> chunks) {
      this.chunks = chunks;
    }

    @Override
    protected @Nullable Iterator<byte[]> nextIterator(int partitionNumber) {
      if (partitionNumber > chunks.getNumPartitions()) {
        return null;
      }
      Option<BlockResult> block =
          SparkEnv.get()
              .blockManager()
              .get(new RDDBlockId(chunks.id(), partitionNumber - 1), chunks.classTag());
      if (block.isEmpty()) {
        throw new SluiceException(
            ErrorCondition.SNAPSHOT_LOST,
            "Partition %s of the result was lost with its executor. Retry the query."
                .formatted(partitionNumber - 1));
      }
      return CollectionConverters.asJava(block.get().data().map(byte[].class::cast));
    }
  }
}
