package dev.sluice.pushdown;

import dev.sluice.conf.PushdownConf.PushdownOperator;
import dev.sluice.conf.SluiceConf;
import dev.sluice.connector.RemoteCostModel;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.partition.PartitionPlanner;
import dev.sluice.pushdown.translate.AggregateTranslator;
import dev.sluice.pushdown.translate.PlanTranslator;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RowSelectionTranslator;
import dev.sluice.pushdown.translate.ScalarTranslator;
import dev.sluice.pushdown.translate.TranslationContext;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Repartition;

/**
 * An aggregate whose expressions a source cannot compute, divided in two. The source groups by the
 * arguments of those expressions, and Spark applies the remaining operators to the groups. The
 * constructor throws {@link UnsupportedPushdownException} if that is not exact.
 */
final class ArgumentGrouping {
  private final Aggregate aggregate;
  private final AggregateInput input;
  private final PartialColumns columns = new PartialColumns();
  private final ScalarTranslator scalarTranslator;
  private final ArgumentExtractor extractor;
  private final Optional<PercentileRanks> ranks;
  private final Map<Expression, NamedExpression> finalKeys = new LinkedHashMap<>();
  private final Set<Scalar> ownKeys = new LinkedHashSet<>();
  private final List<PushdownCandidate.ResidualFilter> residualFilters;
  private final List<UnaryOperator<LogicalPlan>> sparkOperators = new ArrayList<>();
  private final List<NamedExpression> results;
  private final PushdownCandidate partialCandidate;
  private boolean hasWeightedCall;

  /** If {@code usesRanks}, a percentile groups by ranges of ranks instead of by its argument. */
  ArgumentGrouping(
      Aggregate original, AggregateInput input, PlanTranslator planTranslator, boolean usesRanks) {
    this.aggregate = PartialAggregate.rewriteDecimalCalls(original);
    this.input = input;
    PushdownCandidate candidate = input.candidate();
    UnsupportedPushdownException.throwUnless(
        !RowSelectionTranslator.mayBeOrdered(candidate.relation()) || !hasOrderDependentCall(),
        RowSelectionTranslator.ORDERED_INPUT_REASON);
    TranslationContext context = new TranslationContext(planTranslator, List.of(candidate));
    context.requireEnabled(PushdownOperator.AGGREGATE);
    this.scalarTranslator = context.getScalarTranslator();
    this.extractor =
        new ArgumentExtractor(
            candidate.relation(),
            scalarTranslator,
            new SqlWriter(candidate.target().getDialect()),
            columns);
    this.residualFilters =
        candidate.residualFilters().stream()
            .map(filter ->
                new PushdownCandidate.ResidualFilter(
                    extractor.extractArguments(filter.condition()), filter.reason()))
            .toList();
    input
        .steps()
        .forEach(
            step -> sparkOperators.add(new StepRewriter(extractor, columns).rewriteStep(step)));
    boolean hasOnlyRemoteKeys = addFinalKeys();
    if (usesRanks) {
      context.requireEnabled(PushdownOperator.WINDOW);
      UnsupportedPushdownException.throwUnless(
          hasOnlyRemoteKeys && input.preservesRows() && !candidate.isPartitioned(),
          "the source cannot rank the rows of each group");
    }
    this.ranks =
        usesRanks
            ? Optional.of(new PercentileRanks(candidate.relation(), List.copyOf(ownKeys)))
            : Optional.empty();
    this.results = PartialAggregate.rewriteResults(aggregate, finalKeys, this::rewriteCall);
    // Without a key, the source returns a row for an empty input, which Spark must not evaluate.
    UnsupportedPushdownException.throwUnless(
        columns.hasKeys()
            || (finalKeys.isEmpty()
                && input.steps().isEmpty()
                && residualFilters.isEmpty()
                && !hasWeightedCall),
        "the expressions have no argument to group by");
    Relation rows = ranks.map(PercentileRanks::getRankedInput).orElse(candidate.relation());
    this.partialCandidate =
        context.validateCandidate(
            new PushdownCandidate(candidate.target(), columns.createRelation(rows), List.of()));
  }

  /** Returns the group keys at the source, except those that add only a few groups. */
  List<Scalar> getKeys() {
    return List.copyOf(extractor.getExtractedKeys());
  }

  /** Returns whether the source has about as many groups as the aggregate itself. */
  boolean hasOnlyOwnKeys() {
    return input.preservesRows() && ownKeys.containsAll(extractor.getExtractedKeys());
  }

  /** Returns the number of rows that the source returns for each value of {@link #getKeys}. */
  int getRowsPerKey() {
    return ranks.map(PercentileRanks::getRangeCount).orElse(1);
  }

  /** {@code inputRewriter} pushes down the other input of a join, with the notes for it. */
  LogicalPlan buildPlan(
      List<String> aggregateNotes,
      BiFunction<LogicalPlan, List<String>, LogicalPlan> inputRewriter) {
    List<String> notes =
        NotPushedNotes.prependNote(
            "Final aggregate",
            "the source groups by the arguments, and Spark merges the groups",
            aggregateNotes);
    Deque<List<String>> notesByStep = new ArrayDeque<>();
    for (int i = input.steps().size() - 1; i >= 0; i--) {
      AggregateInput.Step step = input.steps().get(i);
      notes = NotPushedNotes.prependNote(step.operator(), step.reason(), notes);
      notesByStep.push(notes);
    }
    LogicalPlan plan = buildScan(notes);
    for (int i = 0; i < sparkOperators.size(); i++) {
      plan = sparkOperators.get(i).apply(plan);
      List<String> stepNotes = notesByStep.pop();
      if (plan.children().size() > 1) {
        int otherIndex = 1 - input.steps().get(i).childIndex();
        plan =
            StepRewriter.replaceChild(
                plan,
                otherIndex,
                inputRewriter.apply(plan.children().apply(otherIndex), stepNotes));
      }
    }
    List<NamedExpression> keyColumns = new ArrayList<>(finalKeys.values());
    keyColumns.addAll(ScalaConverters.toJavaList(plan.output()));
    return PartialAggregate.createAggregate(
        aggregate,
        finalKeys.values().stream().map(NamedExpression::toAttribute).toList(),
        results,
        CatalystUtils.createProject(keyColumns, plan));
  }

  private LogicalPlan buildScan(List<String> operatorNotes) {
    List<String> notes =
        Stream.concat(
                input.candidate().residualFilters().stream()
                    .map(filter ->
                        NotPushedNotes.formatPredicateNote(filter.condition(), filter.reason())),
                operatorNotes.stream())
            .toList();
    boolean isPartitioned = partialCandidate.isPartitioned();
    Optional<LogicalPlan> parallelScan = tryBuildParallelScan(notes);
    LogicalPlan plan =
        parallelScan.orElseGet(() ->
            RemoteScanPlanBuilder.buildPlan(
                partialCandidate, columns.getOutput(), isPartitioned, notes));
    if (!residualFilters.isEmpty()) {
      plan =
          new Filter(
              CatalystUtils.createConjunction(
                  residualFilters.stream()
                      .map(PushdownCandidate.ResidualFilter::condition)
                      .toList()),
              plan);
    }
    // One task merges the groups, and needs no shuffle for those of a single statement.
    return isPartitioned || input.hasJoin()
        ? plan
        : new Repartition(1, parallelScan.isPresent(), plan);
  }

  /** The groups can be merged from any partitions of the input, unless they depend on its ranks. */
  private Optional<LogicalPlan> tryBuildParallelScan(List<String> notes) {
    boolean isEligible =
        ranks.isEmpty()
            && !input.hasJoin()
            && !partialCandidate.isPartitioned()
            && PartitionPlanner.supportsSource(input.getSource())
            && (SluiceConf.REMOTE_PLANNING_FORCED.get()
                || new RemoteCostModel(input.getSource())
                    .readsManyRows(input.candidate().relation()));
    return isEligible
        ? Optional.of(
                RemoteScanPlanBuilder.buildPlan(partialCandidate, columns.getOutput(), true, notes))
            .filter(scan -> ParallelPushdown.findDividedCost(scan).isPresent())
        : Optional.empty();
  }

  private boolean hasOrderDependentCall() {
    return RowSelectionTranslator.collectCalls(aggregate).stream()
        .anyMatch(WeightedCalls::dependsOnRowOrder);
  }

  /** Returns whether the source computes each of the aggregate's own keys. */
  private boolean addFinalKeys() {
    boolean hasOnlyRemoteKeys = true;
    for (Expression key : ScalaConverters.toJavaList(aggregate.groupingExpressions())) {
      Expression value = extractor.extractNormalized(key);
      finalKeys.put(key.canonicalized(), CatalystUtils.createAlias(value, "key"));
      Optional<Scalar> remoteKey =
          extractor
              .tryTranslate(extractor.inlineAliases(key), false)
              .filter(extractor.getExtractedKeys()::contains);
      remoteKey.ifPresent(ownKeys::add);
      hasOnlyRemoteKeys &= remoteKey.isPresent();
    }
    return hasOnlyRemoteKeys;
  }

  /** The source computes a partial result where it can, because that needs no further key. */
  private Expression rewriteCall(AggregateExpression originalCall) {
    AggregateExpression call = (AggregateExpression) extractor.inlineAliases(originalCall);
    boolean hasRemoteArguments =
        !call.isDistinct()
            && IntStream.range(
                    0,
                    FrequencyAggregate.supports(call)
                        ? 1
                        : call.aggregateFunction().children().size())
                .allMatch(index ->
                    extractor
                        .tryTranslate(
                            PartialCalls.getFilteredArgument(call, index), input.preservesRows())
                        .isPresent());
    if (hasRemoteArguments
        && call.aggregateFunction() instanceof PercentileBase
        && FrequencyAggregate.supports(call)) {
      return splitPercentile(call);
    }
    if (hasRemoteArguments && canSplit(call)) {
      return splitCall(call, columns);
    }
    hasWeightedCall = true;
    return new WeightedCalls(extractor, columns).rewriteCall(call);
  }

  private boolean canSplit(AggregateExpression call) {
    PartialColumns callColumns = new PartialColumns();
    try {
      splitCall(call, callColumns);
    } catch (UnsupportedPushdownException e) {
      return false;
    }
    return extractor.isSupported(callColumns);
  }

  private Expression splitCall(AggregateExpression call, PartialColumns callColumns) {
    return PartialMoments.supports(call)
        ? PartialMoments.splitCall(call, callColumns, scalarTranslator)
        : new PartialCalls(callColumns, scalarTranslator, PartialCalls.SumKind.DEFERRED)
            .splitAggregateCall(call);
  }

  /** A group's maximum represents its values. Unlike the group key, it keeps the sign of -0.0. */
  private Expression splitPercentile(AggregateExpression call) {
    Scalar value = AggregateTranslator.translateArguments(call, scalarTranslator).get(0);
    if (ranks.isPresent()) {
      ranks
          .get()
          .createRangeKeys(value, (PercentileBase) call.aggregateFunction())
          .forEach(key -> columns.addRemoteKey("ranks", key, true));
    } else {
      extractor.addKey(value, true);
    }
    return FrequencyAggregate.of(
            call,
            columns.addRemoteMeasure("value", Scalar.createCall(Operator.MAX, value.type(), value)),
            columns.addRemoteMeasure(
                "count", Scalar.createCall(Operator.COUNT, ScalarType.LONG, value)))
        .toAggregateExpression();
  }
}
