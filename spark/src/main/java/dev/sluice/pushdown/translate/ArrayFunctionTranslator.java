package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PushedError;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.JavaRegexp;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.ArrayContains;
import org.apache.spark.sql.catalyst.expressions.ElementAt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetArrayItem;
import org.apache.spark.sql.catalyst.expressions.Size;
import org.apache.spark.sql.catalyst.expressions.StringSplit;
import org.apache.spark.sql.catalyst.expressions.StringSplitSQL;

/** Translates the functions on an array column, and on the result of splitting at constant text. */
final class ArrayFunctionTranslator {
  private static final int MAX_INDEX = 10_000;

  private final Scalar operand;

  /** The delimiter if {@link #operand} is a string to split, and empty if it is an array. */
  private final String delimiter;

  private ArrayFunctionTranslator(Expression array, ScalarTranslator scalarTranslator) {
    if (array instanceof StringSplit split) {
      operand = scalarTranslator.translateExpression(split.str());
      delimiter =
          LiteralTranslator.findString(split.regex())
              .flatMap(pattern -> JavaRegexp.parse(pattern).findLiteralText())
              .orElse("");
      UnsupportedPushdownException.throwUnless(
          !delimiter.isEmpty() && LiteralTranslator.getIntValue(split.limit()) <= 0,
          "split is supported only at constant text, without a limit");
    } else {
      operand = scalarTranslator.translateExpression(array);
      delimiter = "";
    }
  }

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (!scalarTranslator.supports(Operator.SPLIT_PART)
        || !(expression instanceof Size
            || expression instanceof ArrayContains
            || expression instanceof GetArrayItem
            || expression instanceof ElementAt)) {
      return Optional.empty();
    }
    if (expression instanceof ElementAt element && element.defaultValueOutOfBound().isDefined()) {
      return translateSplitPart(element, scalarTranslator);
    }
    ArrayFunctionTranslator array =
        new ArrayFunctionTranslator(expression.children().head(), scalarTranslator);
    if (expression instanceof Size size) {
      return Optional.of(
          size.legacySizeOfNull()
              ? Scalar.createCall(Operator.COALESCE, type, array.getSize(), Scalar.Literal.of(-1))
              : array.getSize());
    } else if (expression instanceof ArrayContains contains) {
      return Optional.of(
          array.createContains(scalarTranslator.translateExpression(contains.right())));
    }
    int index = LiteralTranslator.getIntValue(expression.children().last());
    UnsupportedPushdownException.throwUnless(
        Math.abs((long) index) < MAX_INDEX
            && (expression instanceof ElementAt ? index != 0 : index >= 0),
        "the array index " + index + " is out of range");
    return Optional.of(
        expression instanceof ElementAt element
            ? array.getElement(index, type, element.failOnError())
            : array.getElement(index + 1, type, ((GetArrayItem) expression).failOnError()));
  }

  /** Spark replaces split_part by an element with a default. */
  private static Optional<Scalar> translateSplitPart(
      ElementAt element, ScalarTranslator scalarTranslator) {
    if (!(element.left() instanceof StringSplitSQL split)
        || !LiteralTranslator.findString(element.defaultValueOutOfBound().get())
            .equals(Optional.of(""))) {
      return Optional.empty();
    }
    return Optional.of(
        Scalar.createCall(
            Operator.SPLIT_PART,
            ScalarType.STRING,
            scalarTranslator.translateExpression(split.str()),
            scalarTranslator.translateExpression(split.delimiter()),
            scalarTranslator.translateExpression(element.right())));
  }

  /** Shortening each delimiter by one character counts the delimiters. */
  private Scalar getSize() {
    if (delimiter.isEmpty()) {
      return Scalar.createCall(Operator.ARRAY_SIZE, ScalarType.INT, operand);
    }
    Scalar shortened =
        Scalar.createCall(
            Operator.REPLACE,
            ScalarType.STRING,
            operand,
            Scalar.Literal.of(delimiter),
            Scalar.Literal.of(delimiter.substring(delimiter.offsetByCodePoints(0, 1))));
    Scalar delimiterCount =
        Scalar.createCall(
            Operator.SUBTRACT, ScalarType.LONG, getLength(operand), getLength(shortened));
    return Scalar.createCast(
        Scalar.createCall(Operator.ADD, ScalarType.LONG, delimiterCount, Scalar.Literal.of(1L)),
        ScalarType.INT,
        ArithmeticMode.TRY);
  }

  private static Scalar getLength(Scalar text) {
    return Scalar.createCast(
        Scalar.createCall(Operator.LENGTH, ScalarType.INT, text),
        ScalarType.LONG,
        ArithmeticMode.ANSI);
  }

  private Scalar createContains(Scalar value) {
    if (delimiter.isEmpty()) {
      return Scalar.createPredicate(Operator.ARRAY_CONTAINS, operand, value);
    }
    UnsupportedPushdownException.throwUnless(
        delimiter.length() == 1
            && value instanceof Scalar.Literal literal
            && literal.value() instanceof String text
            && !text.contains(delimiter),
        "a search in the result of split is supported only for a constant and a delimiter of one character");
    Scalar position =
        Scalar.createCall(
            Operator.POSITION,
            ScalarType.INT,
            encloseInDelimiters(operand),
            encloseInDelimiters(value));
    return Scalar.createPredicate(Operator.GREATER, position, Scalar.Literal.of(0));
  }

  private Scalar encloseInDelimiters(Scalar text) {
    return Scalar.createCall(
        Operator.CONCAT,
        ScalarType.STRING,
        Scalar.Literal.of(delimiter),
        text,
        Scalar.Literal.of(delimiter));
  }

  /**
   * Returns the element at the 1-based {@code index}, which counts from the end if it is negative.
   */
  private Scalar getElement(int index, ScalarType type, boolean failsOutOfBounds) {
    Scalar element =
        delimiter.isEmpty()
            ? Scalar.createCall(Operator.ARRAY_ELEMENT, type, operand, Scalar.Literal.of(index))
            : Scalar.createCall(
                Operator.SPLIT_PART,
                type,
                operand,
                Scalar.Literal.of(delimiter),
                Scalar.Literal.of(index));
    // The result of split is never empty.
    if (delimiter.isEmpty() ? !failsOutOfBounds : Math.abs(index) == 1) {
      return element;
    }
    Scalar isInBounds =
        Scalar.createPredicate(
            Operator.GREATER_OR_EQUAL, getSize(), Scalar.Literal.of(Math.abs(index)));
    if (!failsOutOfBounds) {
      return Scalar.createCall(Operator.CASE, type, isInBounds, element);
    }
    Scalar error =
        Scalar.createPredicate(
            Operator.RAISE_UNLESS_NULL,
            getSize(),
            Scalar.Literal.of(PushedError.INVALID_ARRAY_INDEX.getMarker()));
    return Scalar.createCall(
        Operator.CASE, type, isInBounds, element, error, new Scalar.Literal(null, type));
  }
}
