package dev.sluice.connector;

import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.DialectCapability;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds the operators for which a single-threaded source would fill a temporary table on disk. That
 * takes several times as long as sending their input rows.
 */
public final class TemporaryTableCosts {
  private static final double MIN_INPUT_ROWS = 5e5;

  /**
   * With fewer groups, the table on disk is cached, and the pushdown saves most of the transfer.
   */
  private static final double MIN_GROUP_COUNT = 5e4;

  /** The default tmp_table_size of MySQL and MariaDB. */
  private static final double MAX_MEMORY_BYTES = 16 << 20;

  /** A row in memory has two copies of a key, each with 4 bytes for every declared character. */
  private static final int BYTES_PER_KEY_CHARACTER = 8;

  private static final int BYTES_PER_VALUE = 24;

  /** A sample with fewer distinct values for each row does not show that a column has many. */
  private static final double MIN_SAMPLED_DISTINCT_RATIO = 0.9;

  private final RemoteDataSource source;
  private final CardinalityEstimator estimator;
  private final RemoteCostModel costModel;

  TemporaryTableCosts(
      RemoteDataSource source, CardinalityEstimator estimator, RemoteCostModel costModel) {
    this.source = source;
    this.estimator = estimator;
    this.costModel = costModel;
  }

  /** Returns the reason not to push down {@code relation}, if it has such an operator. */
  public Optional<String> findSkipReason(Relation relation) {
    if (source.getDialect().supports(DialectCapability.PARALLEL_QUERY)) {
      return Optional.empty();
    }
    for (Relation node : relation.collectNodes()) {
      if (node instanceof Relation.Aggregate aggregate && hasManyGroups(aggregate)) {
        return Optional.of("the source would write the groups to a temporary table on disk");
      }
      if (node instanceof Relation.Window window && hasLargeInput(window)) {
        return Optional.of("the source would write all rows to a temporary table on disk");
      }
    }
    return Optional.empty();
  }

  private boolean hasLargeInput(Relation.Unary node) {
    return costModel.readsManyRows(node)
        && estimator.estimateRowCount(node.input()) >= MIN_INPUT_ROWS;
  }

  private boolean hasManyGroups(Relation.Aggregate aggregate) {
    Relation input = aggregate.input();
    List<Scalar> keys = aggregate.keys().stream().map(NamedScalar::value).toList();
    if (keys.isEmpty() || !hasLargeInput(aggregate) || canGroupByIndex(input, keys)) {
      return false;
    }
    // A function of a column may have far fewer values than the column.
    List<ColumnOrigin> columns =
        keys.stream()
            .flatMap(key -> key.findColumnRef().stream())
            .map(ref -> estimator.getColumnOrigins(input).get(ref.id()))
            .filter(Objects::nonNull)
            .toList();
    double groupCount =
        columns.stream().mapToDouble(this::estimateMinDistinctCount).max().orElse(0);
    double rowBytes =
        BYTES_PER_VALUE * (1.0 + keys.size() + aggregate.measures().size())
            + columns.stream()
                .map(ColumnOrigin::column)
                .filter(column -> column.type().hasKind(ScalarType.Kind.STRING))
                .mapToDouble(column -> (double) BYTES_PER_KEY_CHARACTER * column.maxLength())
                .sum();
    return groupCount >= MIN_GROUP_COUNT && groupCount * rowBytes > MAX_MEMORY_BYTES;
  }

  /** Any key except an exact number is converted, which an index cannot serve. */
  private boolean canGroupByIndex(Relation input, List<Scalar> keys) {
    return keys.stream().allMatch(key -> key.type().isExactNumber())
        && keys.stream().anyMatch(key -> estimator.isIndexed(input, key));
  }

  private double estimateMinDistinctCount(ColumnOrigin origin) {
    TableStatistics statistics = source.getMetadata().getStatistics(origin.table());
    double distinctCount =
        source.getMetadata().getDistinctCount(origin.table(), origin.column()).orElse(0);
    return statistics.distinctCounts().containsKey(origin.column().name())
            || distinctCount >= MIN_SAMPLED_DISTINCT_RATIO * statistics.rowCount()
        ? distinctCount
        : 0;
  }
}
