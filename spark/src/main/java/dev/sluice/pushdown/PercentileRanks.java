package dev.sluice.pushdown;

import static dev.sluice.pushdown.translate.DoubleScalars.createCall;
import static dev.sluice.pushdown.translate.DoubleScalars.createDouble;
import static dev.sluice.pushdown.translate.DoubleScalars.toDouble;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import dev.sluice.ir.WindowFrame;
import dev.sluice.pushdown.translate.AttributeConverter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.aggregate.PercentileBase;
import org.apache.spark.sql.catalyst.util.ArrayData;

/**
 * Group keys that reduce a percentile's input to a few rows. Each row whose rank the percentile can
 * select is a group of its own, and the lower and the higher rows are one group each. Replacing
 * every value by its group's maximum then leaves the value at each of those ranks unchanged.
 */
final class PercentileRanks {
  /** Spark selects ranks within 1 of the exact position, and its arithmetic has rounding errors. */
  private static final double MAX_RANK_DISTANCE = 1.5;

  private static final int RANGES_PER_FRACTION = 5;
  private static final WindowFrame WHOLE_PARTITION =
      new WindowFrame(true, WindowFrame.UNBOUNDED_PRECEDING, WindowFrame.UNBOUNDED_FOLLOWING);

  private final List<Scalar> groupKeys;
  private final Map<Scalar, RankColumns> columnsByValue = new HashMap<>();
  private Relation rankedInput;
  private int fractionCount;

  private record RankColumns(Scalar rank, Scalar count) {}

  PercentileRanks(Relation input, List<Scalar> groupKeys) {
    this.rankedInput = input;
    this.groupKeys = groupKeys;
  }

  Relation getRankedInput() {
    return rankedInput;
  }

  /** Returns the approximate number of groups into which the keys divide one group. */
  int getRangeCount() {
    return 1 + RANGES_PER_FRACTION * fractionCount;
  }

  /** Returns one key for each fraction of {@code percentile}, whose argument is {@code value}. */
  List<Scalar> createRangeKeys(Scalar value, PercentileBase percentile) {
    Object percentage = percentile.percentageExpression().eval(null);
    double[] fractions =
        percentage instanceof ArrayData array
            ? array.toDoubleArray()
            : new double[] {(Double) percentage};
    fractionCount += fractions.length;
    RankColumns columns = columnsByValue.computeIfAbsent(value, this::addWindow);
    return Arrays.stream(fractions)
        .mapToObj(
            fraction -> createRangeKey(columns, percentile.reverse() ? 1 - fraction : fraction))
        .toList();
  }

  private RankColumns addWindow(Scalar value) {
    NamedScalar rank =
        AttributeConverter.createColumn(
            "rank", Scalar.createCall(Operator.ROW_NUMBER, ScalarType.INT));
    NamedScalar count =
        AttributeConverter.createColumn(
            "count", Scalar.createCall(Operator.COUNT, ScalarType.LONG, value));
    rankedInput =
        new Relation.Window(
            rankedInput,
            groupKeys,
            List.of(new SortKey(value, true, false)),
            List.of(
                new Relation.Window.WindowColumn(rank, Optional.empty()),
                new Relation.Window.WindowColumn(count, Optional.of(WHOLE_PARTITION))));
    return new RankColumns(rank.field().toRef(), count.field().toRef());
  }

  /** The exact 1-based position is {@code count * fraction + 1 - fraction}. */
  private static Scalar createRangeKey(RankColumns columns, double fraction) {
    Scalar offset =
        createCall(
            Operator.SUBTRACT,
            toDouble(columns.rank()),
            createCall(Operator.MULTIPLY, toDouble(columns.count()), createDouble(fraction)));
    return Scalar.createCall(
        Operator.CASE,
        ScalarType.INT,
        Scalar.createPredicate(
            Operator.LESS, offset, createDouble(1 - fraction - MAX_RANK_DISTANCE)),
        Scalar.Literal.of(0),
        Scalar.createPredicate(
            Operator.LESS, offset, createDouble(1 - fraction + MAX_RANK_DISTANCE)),
        columns.rank());
  }
}
