package dev.sluice.pushdown;

import dev.sluice.conf.SluiceConf;
import dev.sluice.connector.CachingRemoteMetadata;
import dev.sluice.connector.JdbcClient;
import dev.sluice.cost.CardinalityEstimator;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Field;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.RowSelectionTranslator;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;

/** Chooses an {@link ArgumentGrouping} that returns far fewer rows than its input has. */
final class ArgumentGroupingPlanner {
  /** With more groups for each row, grouping costs the source about as much as sending the rows. */
  private static final double MAX_GROUP_RATIO = 0.1;

  /** With fewer groups for each row, grouping is faster than a sort or an expensive function. */
  static final double MAX_SMALL_GROUP_RATIO = 0.01;

  /** Fetching fewer rows costs less than reading their columns' statistics. */
  private static final double MIN_INPUT_ROWS = 1_000;

  private static final int SAMPLE_ROW_COUNT = 20_000;

  /** A source computes a smaller input in a few times the time of a sample. */
  static final double MIN_LARGE_INPUT_ROWS = 5 * SAMPLE_ROW_COUNT;

  /** A planner assumes this many distinct values for a column without statistics. */
  private static final double DEFAULT_DISTINCT_COUNT = 200;

  private final Aggregate aggregate;
  private final AggregateInput input;
  private final PlanTranslator planTranslator;
  private final Relation relation;
  private final CachingRemoteMetadata metadata;
  private final CardinalityEstimator estimator;

  ArgumentGroupingPlanner(
      Aggregate aggregate, AggregateInput input, PlanTranslator planTranslator) {
    this.aggregate = aggregate;
    this.input = input;
    this.planTranslator = planTranslator;
    this.relation = input.candidate().relation();
    this.metadata = input.getSource().getMetadata();
    this.estimator = new CardinalityEstimator(metadata);
  }

  boolean hasTinyInput() {
    return estimator.estimateRowCount(relation) < MIN_INPUT_ROWS;
  }

  /** Returns a grouping that is faster than the aggregate, even if the source can compute that. */
  Optional<ArgumentGrouping> findSmallGrouping() {
    return estimator.estimateRowCount(relation) < MIN_LARGE_INPUT_ROWS
        ? Optional.empty()
        : tryCreateGrouping(false)
            .filter(grouping ->
                !grouping.hasOnlyOwnKeys() && estimateGroupRatio(grouping) < MAX_SMALL_GROUP_RATIO);
  }

  /** Throws {@link UnsupportedPushdownException} if no grouping is exact and has a lower cost. */
  ArgumentGrouping chooseGrouping() {
    ArgumentGrouping grouping = new ArgumentGrouping(aggregate, input, planTranslator, false);
    if (grouping.hasOnlyOwnKeys()) {
      return grouping;
    }
    if (SluiceConf.REMOTE_PLANNING_FORCED.get()) {
      return tryUseRanks().orElse(grouping);
    }
    UnsupportedPushdownException.throwUnless(!hasTinyInput(), "the input is small");
    double ratio = estimateGroupRatio(grouping);
    Optional<ArgumentGrouping> rankGrouping =
        ratio > MAX_SMALL_GROUP_RATIO
            ? tryUseRanks()
                .filter(
                    ranked -> estimateGroupRatio(ranked) <= Math.min(ratio / 2, MAX_GROUP_RATIO))
            : Optional.empty();
    UnsupportedPushdownException.throwUnless(
        rankGrouping.isPresent() || ratio <= MAX_GROUP_RATIO,
        String.format(
            Locale.ROOT,
            "the source may return %.0f%% of its rows as groups",
            100 * Math.min(ratio, 1)));
    return rankGrouping.orElse(grouping);
  }

  private Optional<ArgumentGrouping> tryUseRanks() {
    return RowSelectionTranslator.ranksRowsFast(input.candidate())
        ? tryCreateGrouping(true).filter(grouping -> grouping.getRowsPerKey() > 1)
        : Optional.empty();
  }

  private Optional<ArgumentGrouping> tryCreateGrouping(boolean usesRanks) {
    try {
      return Optional.of(new ArgumentGrouping(aggregate, input, planTranslator, usesRanks));
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }

  /** Returns the estimated number of groups for each input row. */
  private double estimateGroupRatio(ArgumentGrouping grouping) {
    List<Scalar> keys = grouping.getKeys();
    double ratio = estimateFromStatistics(keys);
    if (ratio * grouping.getRowsPerKey() > MAX_GROUP_RATIO && !keys.isEmpty()) {
      boolean readsView =
          relation.collectTables().stream()
              .anyMatch(table -> !metadata.getStatistics(table.table()).isBaseTable());
      ratio =
          Math.min(
              ratio, (readsView ? estimateFromPlanner(keys) : estimateFromSample(keys)).orElse(1));
    }
    return ratio * grouping.getRowsPerKey();
  }

  private double estimateFromStatistics(List<Scalar> keys) {
    List<Scalar> valueKeys =
        keys.stream().filter(key -> !key.type().hasKind(ScalarType.Kind.BOOLEAN)).toList();
    return estimator.estimateDistinctCount(relation, valueKeys)
        * Math.pow(2, keys.size() - valueKeys.size())
        / estimator.estimateRowCount(relation);
  }

  /** A view has no statistics, and may have a high start-up cost even with a limit. */
  private OptionalDouble estimateFromPlanner(List<Scalar> keys) {
    return metadata.explainQuery(writeSql(createGroups(relation, keys))).stream()
        .mapToDouble(JdbcClient.PlanEstimate::rows)
        .filter(groupCount -> groupCount % DEFAULT_DISTINCT_COUNT != 0)
        .flatMap(groupCount ->
            metadata.explainQuery(writeSql(relation)).stream()
                .mapToDouble(rows -> groupCount / Math.max(rows.rows(), 1)))
        .findFirst();
  }

  /** Statistics do not show that a function has few results, or that columns are correlated. */
  private OptionalDouble estimateFromSample(List<Scalar> keys) {
    Optional<Relation.Table> table = relation.findPartitionableTable();
    boolean hasSelectiveColumn =
        keys.stream()
            .anyMatch(key ->
                key instanceof Scalar.ColumnRef ref
                    && estimator.getColumnOrigins(relation).containsKey(ref.id())
                    && estimateFromStatistics(List.of(key)) > MAX_GROUP_RATIO);
    if (table.isEmpty()
        || hasSelectiveColumn
        || estimator.estimateRowCount(relation) < MIN_LARGE_INPUT_ROWS) {
      return OptionalDouble.empty();
    }
    Set<Long> usedIds = new HashSet<>();
    Stream.concat(
            keys.stream(),
            relation.collectNodes().stream().flatMap(node -> node.getScalars().stream()))
        .forEach(scalar -> usedIds.addAll(scalar.getReferencedIds()));
    Relation.Aggregate groups = createGroups(limitTable(relation, usedIds), keys);
    Scalar groupSize = groups.measures().get(0).field().toRef();
    Scalar meanGroupSize =
        Scalar.createCall(
            Operator.MEAN,
            ScalarType.DOUBLE,
            Scalar.createCast(
                Scalar.createCall(Operator.SUM, ScalarType.LONG, groupSize),
                ScalarType.DOUBLE,
                ArithmeticMode.ANSI),
            Scalar.createCall(Operator.COUNT, ScalarType.LONG));
    try {
      String sql =
          writeSql(
              new Relation.Aggregate(
                  groups,
                  List.of(),
                  List.of(AttributeConverter.createColumn("size", meanGroupSize))));
      return metadata.sampleValues(table.get().table(), sql).stream()
          .mapToDouble(size -> 1 / Double.parseDouble(size))
          .findFirst();
    } catch (UnsupportedPushdownException e) {
      return OptionalDouble.empty();
    }
  }

  private static Relation limitTable(Relation node, Set<Long> usedIds) {
    if (node instanceof Relation.Unary unary) {
      return unary.withInput(limitTable(unary.input(), usedIds));
    }
    List<Field> usedFields =
        node.fields().stream().filter(field -> usedIds.contains(field.id())).toList();
    return AttributeConverter.projectFields(
        new Relation.Limit(node, 0, SAMPLE_ROW_COUNT), usedFields);
  }

  private static Relation.Aggregate createGroups(Relation rows, List<Scalar> keys) {
    return new Relation.Aggregate(
        rows,
        keys.stream().map(key -> AttributeConverter.createColumn("key", key)).toList(),
        List.of(
            AttributeConverter.createColumn(
                "size", Scalar.createCall(Operator.COUNT, ScalarType.LONG))));
  }

  private String writeSql(Relation statement) {
    return SqlWriter.writeStatement(
        input.getSource().getDialect(), statement, PartitionRange.FULL_TABLE);
  }
}
