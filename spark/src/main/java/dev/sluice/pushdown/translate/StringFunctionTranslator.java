package dev.sluice.pushdown.translate;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Concat;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.Length;
import org.apache.spark.sql.catalyst.expressions.Like;
import org.apache.spark.sql.catalyst.expressions.LikeAllBase;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.MultiLikeBase;
import org.apache.spark.sql.catalyst.expressions.Reverse;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.StringInstr;
import org.apache.spark.sql.catalyst.expressions.StringLocate;
import org.apache.spark.sql.catalyst.expressions.StringReplace;
import org.apache.spark.sql.catalyst.expressions.StringTrim;
import org.apache.spark.sql.catalyst.expressions.StringTrimLeft;
import org.apache.spark.sql.catalyst.expressions.StringTrimRight;
import org.apache.spark.sql.catalyst.expressions.Substring;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.types.DataTypes;

/** Translates string functions and patterns. */
final class StringFunctionTranslator {
  private static final char ESCAPE = '!';

  private static final Map<Class<?>, Operator> OPERATORS_BY_CLASS =
      Map.of(
          Length.class,
          Operator.LENGTH,
          Concat.class,
          Operator.CONCAT,
          Substring.class,
          Operator.SUBSTRING,
          StringTrim.class,
          Operator.TRIM,
          StringTrimLeft.class,
          Operator.TRIM_LEFT,
          StringTrimRight.class,
          Operator.TRIM_RIGHT,
          StringReplace.class,
          Operator.REPLACE,
          Reverse.class,
          Operator.REVERSE,
          StringInstr.class,
          Operator.POSITION);

  private final ScalarTranslator scalarTranslator;

  StringFunctionTranslator(ScalarTranslator scalarTranslator) {
    this.scalarTranslator = scalarTranslator;
  }

  Optional<Scalar> translateFunction(Expression expression, ScalarType type) {
    if (expression.children().isEmpty()
        || !expression.children().head().dataType().equals(DataTypes.StringType)) {
      return Optional.empty();
    }
    Expression firstChild = expression.children().head();
    if (expression instanceof Length && firstChild instanceof Lower) {
      return Optional.of(
          Scalar.createCall(Operator.LENGTH, type, translateOperand(firstChild, "", true)));
    }
    Operator op = OPERATORS_BY_CLASS.get(expression.getClass());
    if (op != null) {
      return Optional.of(
          new Scalar.Call(
              op, scalarTranslator.translateChildren(expression), type, ArithmeticMode.ANSI));
    }
    if (expression instanceof StringLocate locate
        && LiteralTranslator.getIntValue(locate.start()) == 1) {
      return Optional.of(
          Scalar.createCall(
              Operator.POSITION,
              type,
              scalarTranslator.translateExpression(locate.str()),
              scalarTranslator.translateExpression(firstChild)));
    }
    if (expression instanceof StaticInvoke invoke
        && invoke.functionName().equals("readSidePadding")) {
      return Optional.of(
          new Scalar.Call(
              Operator.PAD,
              scalarTranslator.translateChildren(expression),
              type,
              ArithmeticMode.ANSI));
    }
    return translatePatternMatch(expression, firstChild)
        .or(() -> translateCaseMappedComparison(expression));
  }

  private Optional<Scalar> translatePatternMatch(Expression expression, Expression text) {
    if (expression instanceof Like like) {
      String pattern =
          LiteralTranslator.findString(like.right())
              .orElseThrow(() ->
                  new UnsupportedPushdownException(
                      "the source interprets a non-constant LIKE pattern differently"));
      return Optional.of(translateLike(text, pattern, like.escapeChar()));
    }
    if (expression instanceof MultiLikeBase multiLike) {
      List<Scalar> predicates = new ArrayList<>();
      multiLike
          .patterns()
          .foreach(pattern -> {
            UnsupportedPushdownException.throwUnless(pattern != null, "a LIKE pattern is NULL");
            Scalar predicate = translateLike(text, LiteralTranslator.toValidString(pattern), '\\');
            return predicates.add(
                multiLike.isNotSpecified()
                    ? Scalar.createPredicate(Operator.NOT, predicate)
                    : predicate);
          });
      return Optional.of(
          new Scalar.Call(
              multiLike instanceof LikeAllBase ? Operator.AND : Operator.OR,
              predicates,
              ScalarType.BOOLEAN,
              ArithmeticMode.ANSI));
    }
    if (!(expression instanceof StartsWith
        || expression instanceof EndsWith
        || expression instanceof Contains)) {
      return Optional.empty();
    }
    Expression substring = expression.children().apply(1);
    String prefixWildcard = expression instanceof StartsWith ? "" : "%";
    String suffixWildcard = expression instanceof EndsWith ? "" : "%";
    return Optional.of(
        LiteralTranslator.findString(substring)
            .map(literal ->
                translateLike(
                    text,
                    prefixWildcard + literal.replaceAll("[!%_]", "!$0") + suffixWildcard,
                    ESCAPE))
            .orElseGet(() ->
                createSubstringPredicate(
                    expression,
                    scalarTranslator.translateExpression(text),
                    scalarTranslator.translateExpression(substring))));
  }

  private static Scalar createSubstringPredicate(
      Expression function, Scalar text, Scalar substring) {
    if (function instanceof Contains) {
      return Scalar.createPredicate(
          Operator.GREATER,
          Scalar.createCall(Operator.POSITION, ScalarType.INT, text, substring),
          Scalar.Literal.of(0));
    }
    return Scalar.createPredicate(
        Operator.EQUAL,
        Scalar.createCall(
            function instanceof StartsWith ? Operator.LEFT : Operator.RIGHT,
            ScalarType.STRING,
            text,
            Scalar.createCall(Operator.LENGTH, ScalarType.INT, substring)),
        substring);
  }

  private Scalar translateLike(Expression text, String pattern, char escape) {
    StringBuilder rewrittenPattern = new StringBuilder();
    StringBuilder literalCharacters = new StringBuilder();
    boolean preservesLength = false;
    for (int i = 0; i < pattern.length(); i++) {
      char character = pattern.charAt(i);
      boolean isEscaped = character == escape;
      if (isEscaped) {
        i++;
        UnsupportedPushdownException.throwUnless(
            i < pattern.length() && ("%_" + escape).indexOf(pattern.charAt(i)) >= 0,
            "the LIKE pattern has an invalid escape sequence");
        character = pattern.charAt(i);
      }
      boolean isWildcard = !isEscaped && (character == '%' || character == '_');
      preservesLength |= isWildcard && character == '_';
      if (!isWildcard) {
        literalCharacters.append(character);
      }
      rewrittenPattern.append(
          !isWildcard && "%_!".indexOf(character) >= 0 ? "" + ESCAPE + character : character);
    }
    return Scalar.createPredicate(
        Operator.LIKE,
        translateOperand(text, literalCharacters.toString(), preservesLength),
        Scalar.Literal.of(rewrittenPattern.toString()));
  }

  /** Translates an equality or an IN predicate that compares lower or upper with literals. */
  private Optional<Scalar> translateCaseMappedComparison(Expression expression) {
    if (scalarTranslator.hasExtendedFunctions()) {
      return Optional.empty();
    }
    List<Expression> operands = ScalaConverters.toJavaList(expression.children());
    if (expression instanceof EqualTo && CaseMapping.of(operands.get(1)).isPresent()) {
      operands = List.of(operands.get(1), operands.get(0));
    }
    List<String> literals =
        operands.stream()
            .skip(1)
            .flatMap(operand -> LiteralTranslator.findString(operand).stream())
            .toList();
    if (!(expression instanceof EqualTo || expression instanceof In)
        || CaseMapping.of(operands.get(0)).isEmpty()
        || literals.isEmpty()
        || literals.size() < operands.size() - 1) {
      return Optional.empty();
    }
    CaseMapping mapping = CaseMapping.of(operands.get(0)).orElseThrow();
    Scalar text = scalarTranslator.translateExpression(operands.get(0).children().head());
    Scalar predicate =
        ScalarTranslator.createInPredicate(
            mapping.mapForComparison(
                text,
                String.join("", literals),
                replacement -> literals.stream().anyMatch(literal -> literal.contains(replacement)),
                scalarTranslator),
            literals.stream().<Scalar>map(Scalar.Literal::of).toList());
    Optional<Scalar> indexPredicate =
        text instanceof Scalar.ColumnRef
                && scalarTranslator.supports(Operator.MAY_EQUAL_IGNORING_CASE)
            ? mapping.findIndexPredicate(text, literals)
            : Optional.empty();
    return Optional.of(
        Scalar.createConjunction(
            Stream.concat(Stream.of(predicate), indexPredicate.stream()).toList()));
  }

  /**
   * Translates {@code text} for a comparison with {@code characters}, emulating lower or upper if
   * present.
   */
  private Scalar translateOperand(Expression text, String characters, boolean preservesLength) {
    if (scalarTranslator.hasExtendedFunctions()) {
      return scalarTranslator.translateExpression(text);
    }
    return CaseMapping.of(text)
        .map(mapping ->
            mapping.mapForComparison(
                scalarTranslator.translateExpression(text.children().head()),
                characters,
                replacement ->
                    replacement
                            .codePoints()
                            .anyMatch(codePoint -> characters.indexOf(codePoint) >= 0)
                        || (preservesLength && replacement.codePoints().count() > 1),
                scalarTranslator))
        .orElseGet(() -> scalarTranslator.translateExpression(text));
  }
}
