package dev.sluice.delta.write;

import dev.sluice.interop.ScalaConverters;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.CaseWhen;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.Count;
import org.apache.spark.sql.catalyst.expressions.aggregate.DeclarativeAggregate;
import org.apache.spark.sql.catalyst.expressions.aggregate.Max;
import org.apache.spark.sql.catalyst.expressions.aggregate.Min;
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum;
import org.apache.spark.sql.delta.stats.DeltaFileStatistics;
import org.apache.spark.sql.delta.stats.DeltaJobStatisticsTracker;
import org.apache.spark.sql.execution.datasources.WriteJobStatsTracker;
import org.apache.spark.sql.execution.datasources.WriteTaskStats;
import org.apache.spark.sql.execution.datasources.WriteTaskStatsTracker;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/**
 * Replaces Delta's tracker, which aggregates every row. It evaluates Delta's own expression for a
 * file's statistics, with each aggregate's result taken from the file's writer, so the selection of
 * columns, the truncation and the JSON are Delta's. Only an aggregate that the writer does not
 * compute, such as a nested column's, is updated for each row.
 */
final class WriterStatisticsTracker implements WriteJobStatsTracker {
  private static final long serialVersionUID = 1L;

  private enum AggregateKind {
    ROW_COUNT,
    NULL_COUNT,
    MIN,
    MAX,
    OTHER
  }

  /** {@code index} is the column's index in the file, or for OTHER the index in the aggregator. */
  private record Aggregate(AggregateKind kind, int index) implements Serializable {
    @Nullable Object getResult(ColumnarOutputWriter writer, GenericInternalRow otherResults) {
      if (kind == AggregateKind.ROW_COUNT) {
        return writer.getRowCount();
      } else if (kind == AggregateKind.OTHER) {
        return otherResults.values()[index];
      }
      ParquetColumnEncoder encoder = writer.getEncoder(index);
      if (kind == AggregateKind.NULL_COUNT) {
        return encoder.nullCount;
      }
      return encoder.nullCount >= writer.getRowCount()
          ? null
          : encoder.getBound(kind == AggregateKind.MAX);
    }
  }

  private final transient DeltaJobStatisticsTracker deltaTracker;
  private final ColumnarWriterFactory writerFactory;
  private final ArrayList<Aggregate> aggregates = new ArrayList<>();
  private final ArrayList<DeclarativeAggregate> otherAggregates = new ArrayList<>();
  private final ArrayList<Attribute> dataColumns;

  /** Reads a row with the results of {@link #aggregates}. */
  @SuppressWarnings("serial") // Every expression is a case class, and so is serializable.
  private final Expression jsonExpression;

  /** The tracker stores the job's statistics in {@code deltaTracker}. */
  WriterStatisticsTracker(
      DeltaJobStatisticsTracker deltaTracker, ColumnarWriterFactory writerFactory) {
    this.deltaTracker = deltaTracker;
    this.writerFactory = writerFactory;
    this.dataColumns = new ArrayList<>(ScalaConverters.toJavaList(deltaTracker.dataCols()));
    this.jsonExpression =
        deltaTracker
            .prepareForEval(deltaTracker.statsColExpr())
            .transformDown(ScalaConverters.toPartialFunction(this::bindAggregate));
  }

  private Expression bindAggregate(Expression expression) {
    if (!(expression instanceof AggregateExpression aggregate)) {
      return expression;
    }
    AggregateFunction function = aggregate.aggregateFunction();
    Optional<Aggregate> writerAggregate = findWriterAggregate(function);
    aggregates.add(
        writerAggregate.orElse(new Aggregate(AggregateKind.OTHER, otherAggregates.size())));
    if (writerAggregate.isEmpty()) {
      otherAggregates.add((DeclarativeAggregate) function);
    }
    return new BoundReference(aggregates.size() - 1, aggregate.dataType(), true);
  }

  private Optional<Aggregate> findWriterAggregate(AggregateFunction function) {
    Expression argument = function.children().head();
    if (function instanceof Count && argument instanceof Literal) {
      return Optional.of(new Aggregate(AggregateKind.ROW_COUNT, -1));
    } else if (function instanceof Sum
        && argument instanceof CaseWhen caseWhen
        && caseWhen.branches().head()._1() instanceof IsNull isNull) {
      return findColumnAggregate(AggregateKind.NULL_COUNT, isNull.child());
    } else if (function instanceof Min || function instanceof Max) {
      return findColumnAggregate(
          function instanceof Min ? AggregateKind.MIN : AggregateKind.MAX, argument);
    }
    return Optional.empty();
  }

  private Optional<Aggregate> findColumnAggregate(AggregateKind kind, Expression column) {
    int ordinal = deltaTracker.dataCols().indexWhere(column::semanticEquals);
    return ordinal >= 0 && ParquetColumnEncoder.supportsType(column.dataType())
        ? Optional.of(new Aggregate(kind, ordinal))
        : Optional.empty();
  }

  @Override
  public WriteTaskStatsTracker newTaskInstance() {
    TaskTracker tracker = new TaskTracker();
    writerFactory.setWriterListener(writer -> tracker.openWriters.put(writer.path(), writer));
    return tracker;
  }

  @Override
  public void processStats(Seq<WriteTaskStats> stats, long jobCommitTime) {
    deltaTracker.processStats(stats, jobCommitTime);
  }

  private final class TaskTracker implements WriteTaskStatsTracker {
    private final Map<String, ColumnarOutputWriter> openWriters = new HashMap<>();
    private final Map<String, String> jsonByFileName = new HashMap<>();
    private final RowAggregator aggregator = new RowAggregator(otherAggregates, dataColumns);

    @Override
    public void newPartition(InternalRow partitionValues) {}

    @Override
    public void newFile(String filePath) {
      aggregator.startFile(filePath);
    }

    @Override
    public void newRow(String filePath, InternalRow row) {
      aggregator.addRow(filePath, row);
    }

    @Override
    public void closeFile(String filePath) {
      ColumnarOutputWriter writer = Objects.requireNonNull(openWriters.remove(filePath));
      GenericInternalRow otherResults = aggregator.finishFile(filePath);
      Object[] results =
          aggregates.stream().map(aggregate -> aggregate.getResult(writer, otherResults)).toArray();
      jsonByFileName.put(
          new Path(filePath).getName(),
          jsonExpression.eval(new GenericInternalRow(results)).toString());
    }

    @Override
    public WriteTaskStats getFinalStats(long taskCommitTime) {
      List.copyOf(openWriters.keySet()).forEach(this::closeFile);
      return new DeltaFileStatistics(ScalaConverters.toScalaMap(jsonByFileName));
    }
  }
}
