package dev.sluice.delta.dml;

import dev.sluice.delta.stats.FileActions;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CatalystShim;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.plans.Inner$;
import org.apache.spark.sql.catalyst.plans.JoinType;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.DeltaMergeIntoClause;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ResolvedHint;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import org.apache.spark.sql.execution.LogicalRDD;
import scala.Option;
import scala.collection.immutable.Seq;

/** Creates the searches of a MERGE whose source is prepared. */
final class MergeSearch {
  private static final long SMALL_SOURCE_BYTES = 1 << 20;

  private final MergeIntoCommand merge;
  private final TargetScan scan;
  private final StatementMetrics metrics;
  private final LogicalPlan source;
  private final Supplier<Long> sourceRowCount;

  /** It is not a record, which Kryo could not serialize. */
  private static final class RowTotals implements Serializable {
    private static final long serialVersionUID = 1;

    private long rowCount;
    private long sizeInBytes;

    /** The types' default sizes would let Spark broadcast gigabytes of long strings. */
    static RowTotals measureRows(LogicalRDD relation) {
      int defaultRowBytes = relation.schema().defaultSize();
      return relation
          .rdd()
          .toJavaRDD()
          .aggregate(
              new RowTotals(),
              (totals, row) ->
                  totals.addRows(
                      1,
                      row instanceof UnsafeRow unsafeRow
                          ? unsafeRow.getSizeInBytes()
                          : defaultRowBytes),
              (totals, other) -> totals.addRows(other.rowCount, other.sizeInBytes));
    }

    private RowTotals addRows(long count, long bytes) {
      rowCount += count;
      sizeInBytes += bytes;
      return this;
    }
  }

  MergeSearch(MergeIntoCommand merge, TargetScan scan, StatementMetrics metrics) {
    this.merge = merge;
    this.scan = scan;
    this.metrics = metrics;
    LogicalPlan plan = MergeReadSet.getPreparedSource(merge);
    if (removeHints(plan) instanceof LogicalRDD materialized) {
      // The engine accepts only an input that is known to be small, and an estimate may be missing.
      RowTotals totals = RowTotals.measureRows(materialized);
      source =
          CatalystShim.createRddRelation(
              scan.getSession(),
              ScalaConverters.toJavaList(plan.output()),
              materialized.rdd(),
              totals.rowCount,
              totals.sizeInBytes);
      sourceRowCount = () -> totals.rowCount;
    } else {
      source = plan;
      sourceRowCount = () -> merge.getMergeSource().df().select().queryExecution().toRdd().count();
    }
  }

  private static LogicalPlan removeHints(LogicalPlan plan) {
    return plan instanceof ResolvedHint hint ? removeHints(hint.child()) : plan;
  }

  static List<DeltaMergeIntoClause> getClauses(MergeIntoCommand merge) {
    return Stream.of(
            merge.matchedClauses(), merge.notMatchedClauses(), merge.notMatchedBySourceClauses())
        .flatMap(clauses -> ScalaConverters.<DeltaMergeIntoClause>toJavaList(clauses).stream())
        .toList();
  }

  /** Returns the condition under which one of {@code clauses} applies. */
  static Expression getClauseCondition(Seq<? extends DeltaMergeIntoClause> clauses) {
    return ScalaConverters.<DeltaMergeIntoClause>toJavaList(clauses).stream()
        .map(clause -> ScalaConverters.toOptional(clause.condition()).orElse(Literal.TrueLiteral()))
        .reduce(Or::new)
        .orElse(Literal.FalseLiteral());
  }

  long countSourceRows() {
    return sourceRowCount.get();
  }

  double estimateSourceBytes() {
    return source.stats().sizeInBytes().toDouble();
  }

  /** Returns whether {@link #createRowSearch} is expected to find few enough rows to store them. */
  boolean expectsFewRows() {
    double targetBytes = (double) FileActions.countBytes(scan.getFiles(scan.getFileIds()));
    return merge.notMatchedBySourceClauses().isEmpty()
        && estimateSourceBytes()
            <= Math.max(SMALL_SOURCE_BYTES, RowSearch.MAX_STORED_FRACTION * targetBytes);
  }

  /** Returns the target's columns that the statement references. */
  List<Attribute> getReferencedColumns() {
    List<Expression> expressions = new ArrayList<>(List.of(merge.condition()));
    getClauses(merge).forEach(clause -> expressions.add((Expression) clause));
    return scan.getReferencedColumns(expressions);
  }

  /** Searches for each match, and for the rows that a NOT MATCHED BY SOURCE clause modifies. */
  RowSearch createRowSearch() {
    Expression isMatchModified = getClauseCondition(merge.matchedClauses());
    if (merge.notMatchedBySourceClauses().isEmpty()) {
      return new RowSearch(
          scan, metrics, rows -> createJoin(rows, source, Inner$.MODULE$), isMatchModified);
    }
    NamedExpression marker = CatalystUtils.createAlias(Literal.TrueLiteral(), "is_matched");
    List<NamedExpression> sourceColumns =
        new ArrayList<>(ScalaConverters.toJavaList(source.output()));
    sourceColumns.add(marker);
    LogicalPlan markedSource = CatalystUtils.createProject(sourceColumns, source);
    Expression isMatched = new IsNotNull(marker.toAttribute().withNullability(true));
    Expression isRelevant =
        new Or(isMatched, getClauseCondition(merge.notMatchedBySourceClauses()));
    return new RowSearch(
        scan,
        metrics,
        rows -> new Filter(isRelevant, createJoin(rows, markedSource, LeftOuter$.MODULE$)),
        new If(isMatched, isMatchModified, Literal.TrueLiteral()));
  }

  /** Searches for the rows that prevent an insertion by an insert-only MERGE. */
  RowSearch createKeySearch() {
    // As in Delta, the condition of a single clause precedes the join.
    LogicalPlan newRows =
        merge.notMatchedClauses().size() == 1
            ? new Filter(getClauseCondition(merge.notMatchedClauses()), source)
            : source;
    return new RowSearch(
        scan,
        metrics,
        rows -> createJoin(rows, newRows, LeftSemi$.MODULE$),
        Literal.FalseLiteral());
  }

  private LogicalPlan createJoin(
      LogicalPlan targetRows, LogicalPlan sourceRows, JoinType joinType) {
    return new Join(
        targetRows, sourceRows, joinType, Option.apply(merge.condition()), JoinHint.NONE());
  }
}
