package dev.sluice.sql.function;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Translates Spark's patterns for formatting a timestamp.
 *
 * @param specifiers the source's specifier of each field that it formats as Spark does
 * @param textEscaper returns literal text as a part of the source's format
 */
public record DateTimePattern(Map<String, String> specifiers, UnaryOperator<String> textEscaper) {
  /** A field, quoted text, or characters that stand for themselves. No text contains '#'. */
  private static final Pattern TOKEN =
      Pattern.compile("([A-Za-z])\\1*|'([^'#]+)'(?!')|[^A-Za-z'\\[\\]{}#]+");

  /**
   * Returns the SQL of a call of FORMAT_TIMESTAMP.
   *
   * @param computedFields the SQL of the fields for which no specifier is used
   * @param formatter applies the source's function to the SQL of a format
   */
  public String formatCall(
      FunctionCallContext call,
      Map<String, String> computedFields,
      UnaryOperator<String> formatter) {
    String pattern = call.getStringArg(1);
    UnsupportedPushdownException.throwUnless(!pattern.isEmpty(), "the pattern is empty");
    StringBuilder format = new StringBuilder();
    Map<String, String> sqlByMarker = new LinkedHashMap<>();
    Matcher token = TOKEN.matcher(pattern);
    for (int index = 0; index < pattern.length(); index = token.end()) {
      String reason =
          "the source has no equivalent of the pattern " + pattern + " at index " + index;
      UnsupportedPushdownException.throwUnless(
          token.region(index, pattern.length()).lookingAt(), reason);
      if (token.group(1) == null) {
        format.append(textEscaper.apply(token.group(token.group(2) != null ? 2 : 0)));
      } else if (computedFields.containsKey(token.group())) {
        String marker = "#" + token.group() + ";";
        sqlByMarker.put(marker, computedFields.get(token.group()));
        format.append(textEscaper.apply(marker));
      } else {
        UnsupportedPushdownException.throwUnless(specifiers.containsKey(token.group()), reason);
        format.append(specifiers.get(token.group()));
      }
    }
    String sql = formatter.apply(call.dialect().formatStringLiteral(format.toString()));
    for (Map.Entry<String, String> field : sqlByMarker.entrySet()) {
      sql = "REPLACE(%s, '%s', %s)".formatted(sql, field.getKey(), field.getValue());
    }
    return sql;
  }

  /** Returns the computed fields for the year of {@code timestamp}, such as -0043 or +12000. */
  public static Map<String, String> computeYearFields(
      FunctionCallContext call, SqlExpression timestamp) {
    SqlExpression year = call.writeOperator(Operator.YEAR, ScalarType.INT, timestamp);
    String digits = call.dialect().formatCast(year.sql(), ScalarType.STRING);
    SqlExpression padded =
        year.withSql("REPLACE(CONCAT('000', " + digits + "), '000-', '-000')")
            .withType(ScalarType.STRING)
            .withBound(12);
    SqlExpression text =
        RegexpRules.writeReplace(
            call,
            RegexpRules.writeReplace(call, padded, "^(-?)0*([0-9]{4})", "$1$2"),
            "^([0-9]{5})",
            "+$1");
    return Map.of("yyyy", text.sql(), "yy", "RIGHT(" + padded + ", 2)");
  }
}
