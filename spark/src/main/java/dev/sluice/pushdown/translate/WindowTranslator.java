package dev.sluice.pushdown.translate;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import dev.sluice.ir.WindowFrame;
import dev.sluice.sql.UnsupportedPushdownException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.CumeDist;
import org.apache.spark.sql.catalyst.expressions.DenseRank;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Lag;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NTile;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.NthValue;
import org.apache.spark.sql.catalyst.expressions.OffsetWindowFunction;
import org.apache.spark.sql.catalyst.expressions.PercentRank;
import org.apache.spark.sql.catalyst.expressions.Rank;
import org.apache.spark.sql.catalyst.expressions.RowNumber;
import org.apache.spark.sql.catalyst.expressions.SpecialFrameBoundary;
import org.apache.spark.sql.catalyst.expressions.SpecifiedWindowFrame;
import org.apache.spark.sql.catalyst.expressions.WindowExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.expressions.aggregate.First;
import org.apache.spark.sql.catalyst.expressions.aggregate.Last;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.internal.SQLConf;

/** Translates window operators. */
final class WindowTranslator {
  private static final Map<Class<?>, Operator> RANKING_OPERATORS =
      Map.of(
          RowNumber.class,
          Operator.ROW_NUMBER,
          Rank.class,
          Operator.RANK,
          DenseRank.class,
          Operator.DENSE_RANK,
          PercentRank.class,
          Operator.PERCENT_RANK,
          CumeDist.class,
          Operator.CUME_DIST);

  /** The functions whose results differ among rows with equal window keys, in any frame. */
  private static final Set<Operator> POSITIONAL_OPERATORS =
      EnumSet.of(
          Operator.ROW_NUMBER,
          Operator.NTILE,
          Operator.LAG,
          Operator.LEAD,
          Operator.NTH_VALUE,
          Operator.FIRST_VALUE,
          Operator.LAST_VALUE,
          Operator.FIRST_NON_NULL_VALUE,
          Operator.LAST_NON_NULL_VALUE);

  private WindowTranslator() {}

  static Relation translateWindow(
      Window window, Relation input, ScalarTranslator scalarTranslator) {
    List<SortKey> sortKeys =
        scalarTranslator.translateSortKeys(ScalaConverters.toJavaList(window.orderSpec()));
    List<Relation.Window.WindowColumn> columns = new ArrayList<>();
    for (NamedExpression column :
        ScalaConverters.<NamedExpression>toJavaList(window.windowExpressions())) {
      List<Optional<WindowFrame>> frames = new ArrayList<>();
      Scalar value =
          scalarTranslator
              .withSubstitution(expression -> {
                if (!(expression instanceof WindowExpression call)) {
                  return Optional.empty();
                }
                boolean usesFrame =
                    call.windowFunction() instanceof AggregateExpression
                        || call.windowFunction() instanceof NthValue;
                frames.add(
                    usesFrame
                        ? Optional.of(
                            translateFrame(
                                (SpecifiedWindowFrame) call.windowSpec().frameSpecification()))
                        : Optional.empty());
                return Optional.of(translateFunction(call.windowFunction(), scalarTranslator));
              })
              .translateExpression((Expression) column);
      Optional<WindowFrame> frame = frames.isEmpty() ? Optional.empty() : frames.get(0);
      UnsupportedPushdownException.throwUnless(
          frames.stream().allMatch(frame::equals), "one column has several window frames");
      if (frame.isPresent() && !frame.get().isRowFrame() && frame.get().hasOffset()) {
        sortKeys = List.of(addOverflowCheck(sortKeys.get(0), frame.get()));
      }
      columns.add(
          new Relation.Window.WindowColumn(
              new NamedScalar(AttributeConverter.toField(column.toAttribute()), value), frame));
    }
    Relation.Window result =
        new Relation.Window(
            input,
            scalarTranslator.translateExpressions(
                ScalaConverters.toJavaList(window.partitionSpec())),
            sortKeys,
            columns);
    UnsupportedPushdownException.throwUnless(
        !dependsOnInputOrder(result),
        "the window function depends on the order of a sort below it");
    return result;
  }

  /**
   * Spark breaks a window's ties by the order of its input, which SQL does not preserve. It relies
   * on that when it rewrites a correlated subquery with ORDER BY and LIMIT into ROW_NUMBER.
   */
  private static boolean dependsOnInputOrder(Relation.Window window) {
    Relation input = window.input();
    while (input instanceof Relation.Project
        || input instanceof Relation.Filter
        || input instanceof Relation.Limit
        || input instanceof Relation.Window) {
      input = input.inputs().get(0);
    }
    return input instanceof Relation.Sort
        && !window.getScalars().containsAll(input.getScalars())
        && window.columns().stream().anyMatch(WindowTranslator::isPositional);
  }

  private static boolean isPositional(Relation.Window.WindowColumn column) {
    return column.frame().filter(frame -> frame.isRowFrame() && !frame.isUnbounded()).isPresent()
        || column.column().value().collectNodes().stream()
            .anyMatch(node ->
                node instanceof Scalar.Call call && POSITIONAL_OPERATORS.contains(call.op()));
  }

  /**
   * Spark adds a RANGE offset in the sort key's type, and fails on overflow. The source does not,
   * so the returned key adds and subtracts each offset.
   */
  private static SortKey addOverflowCheck(SortKey key, WindowFrame frame) {
    ScalarType type = key.value().type();
    UnsupportedPushdownException.throwUnless(
        type.isIntegral() && SQLConf.get().ansiEnabled(),
        "a RANGE offset is exact only for integers in ANSI mode");
    Scalar value = key.value();
    for (long offset : new long[] {frame.lowerOffset(), frame.upperOffset()}) {
      if (offset != 0
          && offset != WindowFrame.UNBOUNDED_PRECEDING
          && offset != WindowFrame.UNBOUNDED_FOLLOWING) {
        Scalar signedOffset =
            new Scalar.Literal(BigDecimal.valueOf(key.ascending() ? offset : -offset), type);
        value =
            Scalar.createCall(
                Operator.SUBTRACT,
                type,
                Scalar.createCall(Operator.ADD, type, value, signedOffset),
                signedOffset);
      }
    }
    return new SortKey(value, key.ascending(), key.nullsFirst());
  }

  private static Scalar translateFunction(Expression function, ScalarTranslator scalarTranslator) {
    ScalarType type = AttributeConverter.toScalarType(function.dataType());
    Operator ranking = RANKING_OPERATORS.get(function.getClass());
    if (ranking != null) {
      return Scalar.createCall(ranking, type);
    }
    if (function instanceof NTile ntile) {
      return Scalar.createCall(
          Operator.NTILE, type, Scalar.Literal.of(LiteralTranslator.getIntValue(ntile.buckets())));
    }
    if (function instanceof OffsetWindowFunction offsetFunction) {
      return translateOffsetFunction(offsetFunction, type, scalarTranslator);
    }
    if (!(function instanceof AggregateExpression call)) {
      throw new UnsupportedPushdownException(
          "the window function "
              + function.prettyName()
              + " has no exact equivalent at the source");
    }
    AggregateFunction aggregate = call.aggregateFunction();
    if (call.filter().isEmpty()
        && ((aggregate instanceof First first && !first.ignoreNulls())
            || (aggregate instanceof Last last && !last.ignoreNulls()))) {
      return Scalar.createCall(
          aggregate instanceof First ? Operator.FIRST_VALUE : Operator.LAST_VALUE,
          type,
          scalarTranslator.translateExpression(aggregate.children().head()));
    }
    if (call.filter().isEmpty()
        && (aggregate instanceof First || aggregate instanceof Last)
        && scalarTranslator.hasExtendedFunctions()) {
      return Scalar.createCall(
          aggregate instanceof First ? Operator.FIRST_NON_NULL_VALUE : Operator.LAST_NON_NULL_VALUE,
          type,
          scalarTranslator.translateExpression(aggregate.children().head()));
    }
    return AggregateTranslator.translateCall(call, scalarTranslator);
  }

  private static Scalar translateOffsetFunction(
      OffsetWindowFunction function, ScalarType type, ScalarTranslator scalarTranslator) {
    UnsupportedPushdownException.throwUnless(
        !function.ignoreNulls(), "the source does not support IGNORE NULLS");
    Scalar value = scalarTranslator.translateExpression(function.input());
    int offset =
        LiteralTranslator.getIntValue(
            function instanceof Lag lag ? lag.inputOffset() : function.offset());
    UnsupportedPushdownException.throwUnless(offset >= 0, "the offset " + offset + " is negative");
    if (function instanceof NthValue) {
      return Scalar.createCall(Operator.NTH_VALUE, type, value, Scalar.Literal.of(offset));
    }
    Operator op = function instanceof Lag ? Operator.LAG : Operator.LEAD;
    Expression defaultValue = ((Expression) function).children().last();
    return defaultValue instanceof Literal literal && literal.value() == null
        ? Scalar.createCall(op, type, value, Scalar.Literal.of(offset))
        : Scalar.createCall(
            op,
            type,
            value,
            Scalar.Literal.of(offset),
            scalarTranslator.translateExpression(defaultValue));
  }

  private static WindowFrame translateFrame(SpecifiedWindowFrame frame) {
    return new WindowFrame(
        frame.frameType().sql().equals("ROWS"),
        translateBoundary(frame.lower()),
        translateBoundary(frame.upper()));
  }

  private static long translateBoundary(Expression boundary) {
    if (boundary instanceof SpecialFrameBoundary) {
      return boundary.sql().equals("CURRENT ROW")
          ? 0
          : boundary.sql().endsWith("PRECEDING")
              ? WindowFrame.UNBOUNDED_PRECEDING
              : WindowFrame.UNBOUNDED_FOLLOWING;
    }
    UnsupportedPushdownException.throwUnless(
        boundary.foldable() && AttributeConverter.toScalarType(boundary.dataType()).isIntegral(),
        "a window frame offset is exact only for integers");
    long offset = ((Number) boundary.eval(null)).longValue();
    UnsupportedPushdownException.throwUnless(
        Math.abs(offset) < Integer.MAX_VALUE && offset != Long.MIN_VALUE,
        "the window frame offset " + offset + " is out of range");
    return offset;
  }
}
