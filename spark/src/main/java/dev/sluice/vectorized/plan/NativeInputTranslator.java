package dev.sluice.vectorized.plan;

import dev.sluice.connector.JdbcClient;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.DelegatingAggregate;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.pushdown.RemoteScanEstimates;
import dev.sluice.pushdown.translate.InputTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.PushdownTarget;
import dev.sluice.scan.RemoteScan;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.FileInputExtractor;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BloomFilterMightContain;
import org.apache.spark.sql.catalyst.expressions.DynamicPruning;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.DomainJoin;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** Supplies the translator with the native engine's inputs: files, and small results of Spark. */
final class NativeInputTranslator implements InputTranslator {
  /** The driver collects a Spark input, and every task loads it. */
  private static final double MAX_SPARK_INPUT_BYTES = 96 << 20;

  /** A filter can keep far more rows than estimated. */
  private static final double MAX_UNFILTERED_SPARK_INPUT_BYTES = 512 << 20;

  private static final double MAX_SHARED_SCAN_ROWS = 100_000;

  private final FileInputExtractor extractor;
  private final NativeInputs inputs;
  private final PlanEstimator estimator;
  private final DynamicFilterAnalysis dynamicFilters;
  private final NativeTarget target;
  private final Map<ColumnPath, Field> nestedFields = new HashMap<>();
  private final Set<Long> unreadableIds = new HashSet<>();

  private record ColumnPath(long attributeId, List<String> fieldNames) {}

  /** A residual filter would need the unfiltered result of the fragment to be stored. */
  private record NativeTarget(SqlDialect dialect) implements PushdownTarget {
    @Override
    public SqlDialect getDialect() {
      return dialect;
    }

    @Override
    public boolean canCombineWith(PushdownTarget other) {
      return true;
    }

    @Override
    public PushdownTarget combineWith(PushdownTarget other) {
      return this;
    }

    @Override
    public boolean allowsResidualFilters() {
      return false;
    }
  }

  NativeInputTranslator(
      SqlDialect dialect,
      FileInputExtractor extractor,
      NativeInputs inputs,
      PlanEstimator estimator,
      DynamicFilterAnalysis dynamicFilters) {
    this.target = new NativeTarget(dialect);
    this.extractor = extractor;
    this.inputs = inputs;
    this.estimator = estimator;
    this.dynamicFilters = dynamicFilters;
  }

  @Override
  public Optional<PushdownCandidate> translateLeaf(LogicalPlan leaf) {
    Optional<RemoteScan> remoteScan = estimator.findRemoteScan(leaf);
    if (remoteScan.isPresent()) {
      // The engine does not keep the order of an input's rows, which a limit above may depend on.
      return remoteScan.get().getQuery().relation().collectNodes().stream()
              .anyMatch(Relation.Sort.class::isInstance)
          ? Optional.empty()
          : translateSparkInput(leaf);
    }
    FileInputExtractor.Result result = extractor.extract(leaf);
    if (result instanceof FileInputExtractor.Unsupported unsupported) {
      throw new UnsupportedPushdownException(unsupported.reason());
    }
    if (!(result instanceof FileInputExtractor.Supported supported)) {
      return Optional.empty();
    }
    Map<String, Long> idsByName = new HashMap<>();
    ScalaConverters.<Attribute>toJavaList(leaf.output())
        .forEach(attribute -> idsByName.putIfAbsent(attribute.name(), attribute.exprId().id()));
    List<Field> fields =
        supported.input().getColumns().stream()
            .map(column -> createField(column, idsByName))
            .toList();
    Set<Long> fieldIds = fields.stream().map(Field::id).collect(Collectors.toSet());
    ScalaConverters.<Attribute>toJavaList(leaf.output()).stream()
        .map(attribute -> attribute.exprId().id())
        .filter(id -> !fieldIds.contains(id))
        .forEach(unreadableIds::add);
    return Optional.of(createCandidate(inputs.addFileInput(supported.input(), fields)));
  }

  private Field createField(FileInput.Column column, Map<String, Long> idsByName) {
    List<String> path = column.path();
    Long attributeId = idsByName.get(path.get(0));
    if (attributeId != null && path.size() == 1) {
      return new Field(attributeId, path.get(0), column.type());
    }
    Field field = new Field(CatalystUtils.newExprId(), path.get(path.size() - 1), column.type());
    return attributeId == null
        ? field
        : nestedFields.computeIfAbsent(
            new ColumnPath(attributeId, path.subList(1, path.size())), key -> field);
  }

  @Override
  public Optional<PushdownCandidate> translateSparkInput(LogicalPlan plan) {
    // The fall-back plan computes the input again, without the rest of the query.
    UnsupportedPushdownException.throwUnless(
        plan.deterministic()
            && plan.output().nonEmpty()
            && !plan.containsPattern(TreePattern.CTE())
            && !plan.containsPattern(TreePattern.OUTER_REFERENCE())
            && !plan.exists(node -> node instanceof CollectMetrics || node instanceof DomainJoin),
        "an input that Spark computes cannot be computed on its own");
    PlanEstimator.Estimate estimate = estimator.estimate(plan);
    double bytes = estimate.rowCount() * PlanEstimator.estimateRowWidth(plan);
    UnsupportedPushdownException.throwUnless(
        bytes <= MAX_SPARK_INPUT_BYTES
            && bytes / estimate.size().selectivity() <= MAX_UNFILTERED_SPARK_INPUT_BYTES,
        "an input that Spark computes may be too large to broadcast");
    return Optional.of(
        createCandidate(
            inputs.addSparkInput(
                plan, estimator.findRemoteScan(plan).filter(NativeInputTranslator::isShared))));
  }

  /**
   * Equal scans are fetched once, and then receive no dynamic filter. Without an exported snapshot,
   * that is also what gives them the same rows.
   */
  private static boolean isShared(RemoteScan scan) {
    return RemoteScanEstimates.estimateRowCount(scan) <= MAX_SHARED_SCAN_ROWS
        || scan.getQuery().source().getClient().getSnapshotScope()
            != JdbcClient.SnapshotScope.EXPORTED;
  }

  @Override
  public List<LogicalPlan> getJoinedSubqueries(LogicalPlan operator) {
    return EquiJoin.findAll(operator).stream().map(EquiJoin::right).toList();
  }

  /** Spark has optimized a subquery completely, and some of its last rewrites are undone here. */
  @Override
  public LogicalPlan prepareOperator(LogicalPlan operator) {
    dynamicFilters
        .findReasonToStayInSpark(operator)
        .ifPresent(reason -> {
          throw new UnsupportedPushdownException(reason);
        });
    UnsupportedPushdownException.throwUnless(
        !(operator instanceof Sample), "a sample depends on Spark's random number generator");
    if (operator instanceof WindowGroupLimit limit) {
      return new Filter(Literal.TrueLiteral(), limit.child());
    }
    if (operator instanceof Filter filter
        && filter.containsPattern(TreePattern.PLAN_EXPRESSION())) {
      UnsupportedPushdownException.throwUnless(
          !filter.condition().containsPattern(TreePattern.SCALAR_SUBQUERY())
              || !EquiJoin.findAll(filter).isEmpty()
              || filter.child().exists(DeltaSupport::isDeltaTable),
          "the value of a subquery can filter a remote scan");
      // The join above a runtime filter removes the same rows.
      List<Expression> conjuncts =
          CatalystUtils.getOperands(filter.condition(), And.class).stream()
              .filter(conjunct ->
                  !(conjunct instanceof DynamicPruning
                      || conjunct instanceof BloomFilterMightContain))
              .toList();
      return new Filter(
          conjuncts.isEmpty() ? Literal.TrueLiteral() : CatalystUtils.createConjunction(conjuncts),
          filter.child());
    }
    return operator instanceof Aggregate aggregate
        ? restoreAggregateFunctions(aggregate)
        : operator;
  }

  static Aggregate restoreAggregateFunctions(Aggregate aggregate) {
    return (Aggregate)
        aggregate.transformExpressionsUp(
            ScalaConverters.toPartialFunction(expression ->
                expression instanceof DelegatingAggregate function
                    ? function.toOriginalCall()
                    : expression));
  }

  @Override
  public Optional<Scalar> findColumn(
      Expression expression, List<PushdownCandidate> operatorInputs) {
    Deque<String> fieldNames = new ArrayDeque<>();
    Expression root = expression;
    while (root instanceof GetStructField access) {
      fieldNames.push(access.childSchema().fields()[access.ordinal()].name());
      root = access.child();
    }
    if (!(root instanceof Attribute attribute)
        || !unreadableIds.contains(attribute.exprId().id())) {
      return Optional.empty();
    }
    Field field =
        nestedFields.get(new ColumnPath(attribute.exprId().id(), List.copyOf(fieldNames)));
    if (field == null
        || operatorInputs.stream().noneMatch(input -> input.relation().fields().contains(field))) {
      throw new UnsupportedPushdownException(
          "the source cannot read the column "
              + attribute.name()
              + " of type "
              + attribute.dataType().typeName());
    }
    return Optional.of(field.toRef());
  }

  private PushdownCandidate createCandidate(Relation.Table table) {
    return new PushdownCandidate(target, table, List.of());
  }
}
