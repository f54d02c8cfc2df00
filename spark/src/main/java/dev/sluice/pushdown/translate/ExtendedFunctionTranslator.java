package dev.sluice.pushdown.translate;

import static java.util.Map.entry;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.Ascii;
import org.apache.spark.sql.catalyst.expressions.BitLength;
import org.apache.spark.sql.catalyst.expressions.BitwiseAnd;
import org.apache.spark.sql.catalyst.expressions.BitwiseNot;
import org.apache.spark.sql.catalyst.expressions.BitwiseOr;
import org.apache.spark.sql.catalyst.expressions.BitwiseXor;
import org.apache.spark.sql.catalyst.expressions.ConcatWs;
import org.apache.spark.sql.catalyst.expressions.Contains;
import org.apache.spark.sql.catalyst.expressions.EndsWith;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNaN;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.MakeDate;
import org.apache.spark.sql.catalyst.expressions.Md5;
import org.apache.spark.sql.catalyst.expressions.NaNvl;
import org.apache.spark.sql.catalyst.expressions.Pow;
import org.apache.spark.sql.catalyst.expressions.RLike;
import org.apache.spark.sql.catalyst.expressions.RegExpExtract;
import org.apache.spark.sql.catalyst.expressions.RegExpReplace;
import org.apache.spark.sql.catalyst.expressions.Sha1;
import org.apache.spark.sql.catalyst.expressions.Sha2;
import org.apache.spark.sql.catalyst.expressions.ShiftLeft;
import org.apache.spark.sql.catalyst.expressions.ShiftRight;
import org.apache.spark.sql.catalyst.expressions.Signum;
import org.apache.spark.sql.catalyst.expressions.Sqrt;
import org.apache.spark.sql.catalyst.expressions.StartsWith;
import org.apache.spark.sql.catalyst.expressions.StringLPad;
import org.apache.spark.sql.catalyst.expressions.StringRPad;
import org.apache.spark.sql.catalyst.expressions.StringRepeat;
import org.apache.spark.sql.catalyst.expressions.StringTranslate;
import org.apache.spark.sql.catalyst.expressions.SubstringIndex;
import org.apache.spark.sql.catalyst.expressions.UnixDate;
import org.apache.spark.sql.catalyst.expressions.UnixSeconds;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.catalyst.expressions.YearOfWeek;

/** Translates the functions that only some dialects have rules for. */
final class ExtendedFunctionTranslator {
  /** The expressions that map to one operator applied to their children. */
  private static final Map<Class<?>, Operator> OPERATORS_BY_CLASS =
      Map.ofEntries(
          entry(BitwiseAnd.class, Operator.BITWISE_AND),
          entry(BitwiseOr.class, Operator.BITWISE_OR),
          entry(BitwiseXor.class, Operator.BITWISE_XOR),
          entry(BitwiseNot.class, Operator.BITWISE_NOT),
          entry(ShiftLeft.class, Operator.SHIFT_LEFT),
          entry(ShiftRight.class, Operator.SHIFT_RIGHT),
          entry(Sqrt.class, Operator.SQRT),
          entry(Pow.class, Operator.POWER),
          entry(Signum.class, Operator.SIGN),
          entry(IsNaN.class, Operator.IS_NAN),
          entry(NaNvl.class, Operator.REPLACE_NAN),
          entry(StartsWith.class, Operator.STARTS_WITH),
          entry(EndsWith.class, Operator.ENDS_WITH),
          entry(Contains.class, Operator.CONTAINS),
          entry(MakeDate.class, Operator.MAKE_DATE),
          entry(StringTranslate.class, Operator.TRANSLATE),
          entry(Upper.class, Operator.UPPER),
          entry(Lower.class, Operator.LOWER),
          entry(StringLPad.class, Operator.PAD_LEFT),
          entry(StringRPad.class, Operator.PAD_RIGHT),
          entry(ConcatWs.class, Operator.CONCAT_WITH_SEPARATOR),
          entry(StringRepeat.class, Operator.REPEAT),
          entry(SubstringIndex.class, Operator.SUBSTRING_INDEX),
          entry(Ascii.class, Operator.FIRST_CODE_POINT),
          entry(Md5.class, Operator.MD5),
          entry(Sha1.class, Operator.SHA1),
          entry(Sha2.class, Operator.SHA2),
          entry(RLike.class, Operator.REGEXP_LIKE),
          entry(RegExpExtract.class, Operator.REGEXP_EXTRACT),
          entry(RegExpReplace.class, Operator.REGEXP_REPLACE),
          entry(YearOfWeek.class, Operator.YEAR_OF_WEEK),
          entry(UnixDate.class, Operator.EPOCH_DAYS),
          entry(UnixSeconds.class, Operator.EPOCH_SECONDS));

  private ExtendedFunctionTranslator() {}

  static Optional<Scalar> translateFunction(
      Expression expression, ScalarType type, ScalarTranslator scalarTranslator) {
    if (expression instanceof BitLength length) {
      Scalar byteCount =
          Scalar.createCall(
              Operator.OCTET_LENGTH, type, scalarTranslator.translateExpression(length.child()));
      return Optional.of(
          new Scalar.Call(
              Operator.MULTIPLY,
              List.of(byteCount, Scalar.Literal.of(Byte.SIZE)),
              type,
              ArithmeticMode.LEGACY));
    }
    Operator op = OPERATORS_BY_CLASS.get(expression.getClass());
    if (op == null || !scalarTranslator.supports(op)) {
      return Optional.empty();
    }
    List<Scalar> args = scalarTranslator.translateChildren(expression);
    if (op == Operator.UPPER || op == Operator.LOWER) {
      CaseMapping.requireIcuMappings();
      if (!scalarTranslator.hasExtendedFunctions()) {
        args = List.of(args.get(0), CaseMapping.of(expression).orElseThrow().getTableLiteral());
      }
    } else if (expression instanceof RegExpReplace replace) {
      UnsupportedPushdownException.throwUnless(
          LiteralTranslator.getIntValue(replace.pos()) == 1,
          "regexp_replace is supported only from position 1");
      args = args.subList(0, 3);
    } else if (expression instanceof StringTranslate translate) {
      // Spark's versions differ in whether a NUL replacement deletes the character.
      UnsupportedPushdownException.throwUnless(
          LiteralTranslator.findString(translate.matchingExpr()).isPresent()
              && LiteralTranslator.findString(translate.replaceExpr())
                  .filter(text -> text.indexOf(0) < 0)
                  .isPresent(),
          "translate is exact only with constant characters");
    }
    boolean failsOnError = !(expression instanceof MakeDate makeDate) || makeDate.failOnError();
    return Optional.of(
        new Scalar.Call(op, args, type, LiteralTranslator.getArithmeticMode(failsOnError)));
  }
}
