package dev.sluice.dynamicfilter;

import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeLike;
import org.apache.spark.sql.execution.joins.BaseJoinExec;

/**
 * The operators between a scan and a join.
 *
 * @param hasAggregate if so, the scan must return all rows of a value or none
 * @param hasShuffle if so, each row that the scan filters out saves shuffle cost
 * @param hasJoinBeforeShuffle whether another join, which may drop most rows, precedes any shuffle
 */
public record ScanToJoinPath(
    boolean hasAggregate, boolean hasShuffle, boolean hasJoinBeforeShuffle) {
  public static final ScanToJoinPath DIRECT = new ScanToJoinPath(false, false, false);

  /** Returns the path from the input of {@code operator}, given this path from its output. */
  ScanToJoinPath prepend(SparkPlan operator) {
    boolean isShuffle = operator instanceof ShuffleExchangeLike;
    return new ScanToJoinPath(
        hasAggregate || operator instanceof BaseAggregateExec,
        hasShuffle || isShuffle,
        !isShuffle && (hasJoinBeforeShuffle || operator instanceof BaseJoinExec));
  }
}
