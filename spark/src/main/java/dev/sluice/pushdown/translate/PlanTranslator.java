package dev.sluice.pushdown.translate;

import dev.sluice.conf.PushdownConf.PushdownOperator;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.shim.CatalystShim;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.catalyst.plans.logical.Window;

/**
 * Translates each plan node once, bottom-up, into a relation that one target can compute exactly.
 */
public final class PlanTranslator {
  private final InputTranslator inputTranslator;
  private final IdentityHashMap<SqlDialect, SqlWriter> writers = new IdentityHashMap<>();
  private final IdentityHashMap<LogicalPlan, TranslationResult> resultCache =
      new IdentityHashMap<>();

  /**
   * A pushdown candidate, or the reason that a node has none. The reason is empty if no input has a
   * candidate either.
   */
  public record TranslationResult(
      Optional<PushdownCandidate> candidate, String unsupportedReason) {}

  public PlanTranslator(InputTranslator inputTranslator) {
    this.inputTranslator = inputTranslator;
  }

  public TranslationResult translatePlan(LogicalPlan plan) {
    TranslationResult result = resultCache.get(plan);
    if (result == null) {
      try {
        result = new TranslationResult(translateUncached(plan), "");
      } catch (UnsupportedPushdownException e) {
        result = new TranslationResult(Optional.empty(), e.getReason());
      }
      resultCache.put(plan, result);
    }
    return result;
  }

  public Optional<PushdownCandidate> findCandidate(LogicalPlan plan) {
    return translatePlan(plan).candidate();
  }

  private Optional<PushdownCandidate> translateUncached(LogicalPlan plan) {
    if (plan.children().isEmpty()) {
      return inputTranslator.translateLeaf(plan);
    }
    List<LogicalPlan> children = ScalaConverters.toJavaList(plan.children());
    if (Stream.concat(children.stream(), inputTranslator.getJoinedSubqueries(plan).stream())
        .allMatch(input -> findCandidate(input).isEmpty())) {
      return Optional.empty();
    }
    LogicalPlan operator = inputTranslator.prepareOperator(plan);
    List<PushdownCandidate> inputs =
        children.stream()
            .map(child ->
                findCandidate(child)
                    .or(() -> inputTranslator.translateSparkInput(child))
                    .orElseThrow(
                        () -> new UnsupportedPushdownException("another input is not pushed down")))
            .toList();
    UnsupportedPushdownException.throwUnless(
        inputs.stream().allMatch(input -> inputs.get(0).target().canCombineWith(input.target())),
        "the inputs are in different sources");
    TranslationContext context = new TranslationContext(this, inputs);
    return Optional.of(context.validateCandidate(translateOperator(operator, inputs, context)));
  }

  private static PushdownCandidate translateOperator(
      LogicalPlan plan, List<PushdownCandidate> inputs, TranslationContext context) {
    PushdownCandidate input = inputs.get(0);
    if (plan instanceof Project project) {
      return translateProject(project, input, context);
    }
    input.target().requireEnabled();
    if (plan instanceof Filter filter) {
      return context.pushFilter(input, CatalystUtils.getOperands(filter.condition(), And.class));
    } else if (plan instanceof Join join) {
      context.requireEnabled(PushdownOperator.JOIN);
      return JoinTranslator.translateJoin(join, input, inputs.get(1), context);
    } else if (plan instanceof Aggregate aggregate) {
      context.requireEnabled(PushdownOperator.AGGREGATE);
      return input.withRelation(
          AggregateTranslator.translateAggregate(
              aggregate, input.requireFullyPushed(), context.getScalarTranslator()));
    } else if (plan instanceof Expand expand) {
      context.requireEnabled(PushdownOperator.AGGREGATE);
      return input.withRelation(
          translateExpand(
              expand, input.requireFullyPushed().relation(), context.getScalarTranslator()));
    } else if (plan instanceof Window window) {
      context.requireEnabled(PushdownOperator.WINDOW);
      return input.withRelation(
          WindowTranslator.translateWindow(
              window, input.requireFullyPushed().relation(), context.getScalarTranslator()));
    } else if (plan instanceof Union union) {
      context.requireEnabled(PushdownOperator.SET);
      List<Relation> branches =
          IntStream.range(0, inputs.size())
              .mapToObj(
                  i -> inputs.get(i).requireFullyPushed().projectOutput(union.children().apply(i)))
              .toList();
      List<Field> fields = AttributeConverter.getOutputFields(union);
      UnsupportedPushdownException.throwUnless(
          fields.stream().distinct().count() == fields.size(),
          "the first input has a duplicate column");
      return input.withRelation(new Relation.Union(branches, fields));
    } else if (plan instanceof Sample sample) {
      context.requireEnabled(PushdownOperator.ORDERBY_LIMIT);
      return input.withRelation(translateSample(sample, input.requireFullyPushed().relation()));
    }
    return input.withRelation(translateSortOrLimit(plan, input, context));
  }

  private static Relation translateSortOrLimit(
      LogicalPlan plan, PushdownCandidate input, TranslationContext context) {
    boolean isSortOrLimit =
        (plan instanceof Sort sort && sort.global())
            || plan instanceof GlobalLimit
            || plan instanceof LocalLimit
            || plan instanceof Offset;
    UnsupportedPushdownException.throwUnless(
        isSortOrLimit, "the operator is not supported at the source");
    context.requireEnabled(PushdownOperator.ORDERBY_LIMIT);
    Relation inputRelation = input.requireFullyPushed().relation();
    if (plan instanceof Sort sort) {
      return new Relation.Sort(
          inputRelation,
          context
              .getScalarTranslator()
              .translateSortKeys(ScalaConverters.toJavaList(sort.order())));
    }
    int rowCount = LiteralTranslator.getIntValue(plan.expressions().head());
    return plan instanceof Offset
        ? new Relation.Limit(inputRelation, rowCount, Relation.Limit.UNLIMITED)
        : new Relation.Limit(inputRelation, 0, rowCount);
  }

  private static PushdownCandidate translateProject(
      Project project, PushdownCandidate input, TranslationContext context) {
    Map<Long, NamedScalar> columns = new LinkedHashMap<>();
    for (NamedExpression column :
        ScalaConverters.<NamedExpression>toJavaList(project.projectList())) {
      Scalar value = context.getScalarTranslator().translateExpression((Expression) column);
      if (!(value instanceof Scalar.ColumnRef)) {
        context.requireEnabled(PushdownOperator.PROJECT);
        UnsupportedPushdownException.throwUnless(
            input.residualFilters().isEmpty()
                || !context.getWriter().canFail(input.relation(), value),
            "an expression can fail, and a filter on the input is not pushed down");
        UnsupportedPushdownException.throwUnless(
            !input.isPartitioned() || value.getSubqueries().isEmpty(),
            TranslationContext.PARTITIONED_SUBQUERY_REASON);
      }
      columns.putIfAbsent(
          column.exprId().id(),
          new NamedScalar(AttributeConverter.toField(column.toAttribute()), value));
    }
    input
        .getResidualFields()
        .forEach(field -> columns.putIfAbsent(field.id(), NamedScalar.of(field)));
    return input.withRelation(
        new Relation.Project(input.relation(), List.copyOf(columns.values())));
  }

  /** Translates grouping sets as a cross join that repeats each row once per set. */
  private static Relation translateExpand(
      Expand expand, Relation input, ScalarTranslator scalarTranslator) {
    List<List<Scalar>> groupingSets =
        ScalaConverters.toJavaList(expand.projections()).stream()
            .map(groupingSet ->
                scalarTranslator.translateExpressions(
                    ScalaConverters.<Expression>toJavaList(groupingSet)))
            .toList();
    Field setIndexField = new Field(CatalystUtils.newExprId(), "set", ScalarType.INT);
    List<NamedScalar> columns = new ArrayList<>();
    for (Field field : AttributeConverter.getOutputFields(expand)) {
      Map<Scalar, List<Scalar>> setsByValue = new LinkedHashMap<>();
      for (int setIndex = 0; setIndex < groupingSets.size(); setIndex++) {
        setsByValue
            .computeIfAbsent(
                groupingSets.get(setIndex).get(columns.size()), key -> new ArrayList<>())
            .add(Scalar.Literal.of(setIndex));
      }
      List<Scalar> caseArgs = new ArrayList<>();
      setsByValue.forEach((value, setIndexes) ->
          caseArgs.addAll(
              List.of(
                  ScalarTranslator.createInPredicate(setIndexField.toRef(), setIndexes), value)));
      caseArgs.remove(caseArgs.size() - 2);
      columns.add(
          new NamedScalar(
              field,
              caseArgs.size() == 1
                  ? caseArgs.get(0)
                  : new Scalar.Call(Operator.CASE, caseArgs, field.type(), ArithmeticMode.ANSI)));
    }
    return new Relation.Project(
        new Relation.Join(
            Relation.Join.Kind.INNER,
            input,
            new Relation.Sequence(setIndexField, groupingSets.size()),
            Scalar.Literal.TRUE),
        columns);
  }

  /**
   * Accepts only TABLESAMPLE without REPEATABLE: with a seed, the result must be the rows that
   * Spark's random number generator selects.
   */
  private static Relation translateSample(Sample sample, Relation input) {
    String sqlText =
        ScalaConverters.toOptional(sample.origin().sqlText()).orElse("").toUpperCase(Locale.ROOT);
    UnsupportedPushdownException.throwUnless(
        sqlText.contains("TABLESAMPLE")
            && !sqlText.contains("REPEATABLE")
            && !sample.withReplacement()
            && sample.lowerBound() == 0,
        "a seeded sample depends on Spark's random number generator");
    if (input instanceof Relation.Project project) {
      return project.withInput(translateSample(sample, project.input()));
    }
    return new Relation.Sample(input, sample.upperBound(), CatalystShim.getRandomSeed(sample));
  }

  InputTranslator getInputTranslator() {
    return inputTranslator;
  }

  SqlWriter getWriter(PushdownTarget target) {
    return writers.computeIfAbsent(target.getDialect(), SqlWriter::new);
  }
}
