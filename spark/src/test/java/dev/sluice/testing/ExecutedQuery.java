package dev.sluice.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.scan.RemoteScan;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import scala.Option;

/** An executed query: its values cast to strings, and the remote scans of its final plan. */
public record ExecutedQuery(
    List<List<String>> values, List<RemoteScan> scans, QueryExecution execution) {
  /**
   * Executes {@code sql}. Casts the values to strings afterwards, because a cast in the query could
   * change what is pushed down.
   */
  public static ExecutedQuery of(SparkSession spark, String sql) {
    return of(spark.sql(sql));
  }

  public static ExecutedQuery of(Dataset<Row> query) {
    QueryExecution execution = query.queryExecution();
    String timeZone = query.sparkSession().conf().get("spark.sql.session.timeZone");
    return of(execution, collectRows(execution), timeZone);
  }

  /** Casts the {@code rows} that {@code execution} returned to strings, in {@code timeZone}. */
  public static ExecutedQuery of(
      QueryExecution execution, List<InternalRow> rows, String timeZone) {
    StructField[] fields = execution.analyzed().schema().fields();
    List<Cast> casts =
        IntStream.range(0, fields.length)
            .mapToObj(i ->
                new Cast(
                    new BoundReference(i, fields[i].dataType(), true),
                    DataTypes.StringType,
                    Option.apply(timeZone)))
            .toList();
    List<List<String>> values =
        rows.stream()
            .map(row -> casts.stream().map(cast -> Objects.toString(cast.eval(row), null)).toList())
            .toList();
    return new ExecutedQuery(values, getScans(execution), execution);
  }

  public static List<InternalRow> collectRows(QueryExecution execution) {
    return SQLExecution.withNewExecutionId(
        execution,
        Option.apply("collect"),
        () -> List.of(execution.executedPlan().executeCollect()));
  }

  /** Returns the remote scans of {@code execution}, which need not have been executed. */
  public static List<RemoteScan> getScans(QueryExecution execution) {
    return collectNodes(execution.executedPlan())
        .flatMap(node ->
            node instanceof BatchScanExec batch && batch.scan() instanceof RemoteScan scan
                ? Stream.of(scan)
                : Stream.empty())
        .toList();
  }

  /** Returns the instances of {@code nodeClass} in the final plan. */
  public <T> List<T> collectNodes(Class<T> nodeClass) {
    return collectNodes(execution.executedPlan())
        .filter(nodeClass::isInstance)
        .map(nodeClass::cast)
        .toList();
  }

  private static Stream<SparkPlan> collectNodes(SparkPlan plan) {
    List<SparkPlan> children = new ArrayList<>(ScalaConverters.toJavaList(plan.children()));
    children.addAll(ScalaConverters.toJavaList(plan.subqueries()));
    if (plan instanceof AdaptiveSparkPlanExec adaptive) {
      children.add(adaptive.executedPlan());
    } else if (plan instanceof QueryStageExec stage) {
      children.add(stage.plan());
    }
    return Stream.concat(Stream.of(plan), children.stream().flatMap(ExecutedQuery::collectNodes));
  }

  /** Returns each row as its values joined by {@code |}. */
  public List<String> formatRows() {
    return values.stream().map(row -> String.join("|", row)).toList();
  }

  /** Asserts that the plan has exactly one remote scan, and returns it. */
  public RemoteScan getOnlyScan() {
    assertThat(scans).as(explain()).hasSize(1);
    return scans.get(0);
  }

  public long getFetchedRowCount() {
    return scans.stream().mapToLong(scan -> scan.getFetchStatistics().getRowCount()).sum();
  }

  /** Returns whether the entire query was pushed down as one remote statement. */
  public boolean isFullyPushed() {
    return scans.size() == 1 && !scans.get(0).getExplainFields().containsKey("NotPushed");
  }

  public String explain() {
    return execution.explainString(ExplainMode.fromString("formatted"));
  }

  /** Returns the first error with a condition in the cause chain of {@code failure}. */
  public static Optional<SparkThrowable> findSparkError(Throwable failure) {
    return Stream.iterate(failure, Objects::nonNull, Throwable::getCause)
        .limit(20)
        .filter(SparkThrowable.class::isInstance)
        .map(SparkThrowable.class::cast)
        .filter(error -> error.getCondition() != null)
        .findFirst();
  }
}
