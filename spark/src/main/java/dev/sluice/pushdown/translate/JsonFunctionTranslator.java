package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetJsonObject;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.expressions.variant.VariantGet;
import org.apache.spark.sql.types.DataTypes;

/** Translates get_json_object, and the extraction of a scalar from the result of parse_json. */
final class JsonFunctionTranslator {
  /** A key or an index. Spark's two path parsers differ on wildcards and on leading white space. */
  private static final Pattern STEP =
      Pattern.compile("\\.([^.\\[\\s*][^.\\[]*)|\\['([^'\\s*?][^'?]*)'\\]|\\[(\\d{1,6})\\]");

  /** The argument of Spark's parseJson that is false for try_parse_json. */
  private static final int PARSER_FAILS_ON_ERROR_INDEX = 2;

  private JsonFunctionTranslator() {}

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (expression instanceof GetJsonObject extraction) {
      return Optional.of(
          createCall(
              Operator.JSON_TEXT,
              scalarTranslator.translateExpression(extraction.json()),
              parsePath(extraction.path()),
              type,
              false));
    }
    boolean isVariantCast =
        expression instanceof Cast cast && cast.child().dataType().equals(DataTypes.VariantType);
    if (!isVariantCast && !(expression instanceof VariantGet)) {
      return Optional.empty();
    }
    boolean failsOnError =
        expression instanceof VariantGet extraction
            ? extraction.failOnError()
            : LiteralTranslator.toArithmeticMode(((Cast) expression).evalMode())
                != ArithmeticMode.TRY;
    LiteralTranslator.requireCurrentParser(type);
    List<Scalar> steps = new ArrayList<>();
    Expression variant = isVariantCast ? expression.children().head() : expression;
    while (variant instanceof VariantGet extraction) {
      steps.addAll(0, parsePath(extraction.path()));
      variant = extraction.child();
    }
    UnsupportedPushdownException.throwUnless(
        variant instanceof StaticInvoke invoke && invoke.functionName().equals("parseJson"),
        "only a variant that parse_json returns is supported");
    boolean parserFailsOnError =
        Boolean.TRUE.equals(variant.children().apply(PARSER_FAILS_ON_ERROR_INDEX).eval(null));
    return Optional.of(
        createCall(
            parserFailsOnError ? Operator.VARIANT_VALUE : Operator.TRY_VARIANT_VALUE,
            scalarTranslator.translateExpression(variant.children().head()),
            steps,
            type,
            failsOnError));
  }

  private static Scalar createCall(
      Operator op, Scalar document, List<Scalar> steps, ScalarType type, boolean failsOnError) {
    UnsupportedPushdownException.throwUnless(!steps.isEmpty(), "the JSON path is empty");
    return new Scalar.Call(
        op,
        Stream.concat(Stream.of(document), steps.stream()).toList(),
        type,
        failsOnError ? ArithmeticMode.ANSI : ArithmeticMode.TRY);
  }

  private static List<Scalar> parsePath(Expression pathExpression) {
    String reason = "the JSON path is not a constant of keys and indexes";
    String path =
        LiteralTranslator.findString(pathExpression)
            .filter(text -> text.startsWith("$"))
            .orElseThrow(() -> new UnsupportedPushdownException(reason));
    List<Scalar> steps = new ArrayList<>();
    Matcher step = STEP.matcher(path);
    for (int index = 1; index < path.length(); index = step.end()) {
      UnsupportedPushdownException.throwUnless(
          step.region(index, path.length()).lookingAt(), reason);
      steps.add(
          step.group(3) != null
              ? Scalar.Literal.of(Integer.parseInt(step.group(3)))
              : Scalar.Literal.of(step.group(step.group(1) != null ? 1 : 2)));
    }
    return steps;
  }
}
