package dev.sluice.delta.dml;

import dev.sluice.delta.skipping.DataSkippingPredicate;
import dev.sluice.delta.skipping.DataSkippingPredicateBuilder;
import dev.sluice.interop.Lazy;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.LeftSemi$;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.JoinHint;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DataFrameUtils;
import org.apache.spark.sql.delta.commands.MergeIntoCommand;
import scala.Option;

/**
 * The rows that match a source row or satisfy a NOT MATCHED BY SOURCE clause; all rows if the
 * source is not repeatable. Its methods may be called only after the MERGE has prepared its source.
 */
final class MergeReadSet implements ReadSet {
  private final SparkSession spark;
  private final DataSkippingPredicateBuilder builder;
  private final MergeIntoCommand merge;
  private final Supplier<DataSkippingPredicate> predicate = Lazy.of(this::buildPredicate);

  MergeReadSet(SparkSession spark, DataSkippingPredicateBuilder builder, MergeIntoCommand merge) {
    this.spark = spark;
    this.builder = builder;
    this.merge = merge;
  }

  /** Returns the plan that {@code merge} joins, which is materialized if Delta requires it. */
  static LogicalPlan getPreparedSource(MergeIntoCommand merge) {
    return merge.getMergeSource().df().queryExecution().analyzed();
  }

  @Override
  public DataSkippingPredicate getScanPredicate() {
    return predicate.get();
  }

  @Override
  public DataSkippingPredicate getConflictPredicate() {
    return predicate.get();
  }

  @Override
  public Dataset<Row> selectRows(LogicalPlan targetRows) {
    if (!isSourceRepeatable()) {
      return DataFrameUtils.ofRows(spark, targetRows);
    }
    LogicalPlan matchedRows =
        new Join(
            targetRows,
            getPreparedSource(merge),
            LeftSemi$.MODULE$,
            Option.apply(merge.condition()),
            JoinHint.NONE());
    LogicalPlan notMatchedRows = new Filter(getNotMatchedBySourceCondition(), targetRows);
    return DataFrameUtils.ofRows(spark, matchedRows)
        .select()
        .union(DataFrameUtils.ofRows(spark, notMatchedRows).select());
  }

  @Override
  public ReadSet restart() {
    return new MergeReadSet(spark, builder, merge);
  }

  private boolean isSourceRepeatable() {
    return merge.getMergeSource().isMaterialized() || hasRepeatableSource(spark, merge);
  }

  /** Settings can stop Delta from materializing a source, or pinning the versions that it reads. */
  static boolean hasRepeatableSource(SparkSession spark, MergeIntoCommand merge) {
    return ReadSetTransaction.pinsTableVersions()
        && !merge.getMaterializeSourceMode(spark).equalsIgnoreCase("none");
  }

  private DataSkippingPredicate buildPredicate() {
    if (!isSourceRepeatable()) {
      return DataSkippingPredicate.alwaysTrue();
    }
    DataSkippingPredicate notMatched = builder.build(getNotMatchedBySourceCondition());
    return notMatched.isAlwaysTrue()
        ? notMatched
        : DataSkippingPredicate.anyOf(
            List.of(
                builder.buildForJoin(spark, merge.condition(), getPreparedSource(merge)),
                notMatched));
  }

  private Expression getNotMatchedBySourceCondition() {
    return MergeSearch.getClauseCondition(merge.notMatchedBySourceClauses());
  }
}
