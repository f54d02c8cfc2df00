package dev.sluice.connector.postgresql;

import dev.sluice.ir.CaseTable;
import dev.sluice.ir.Operator;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.Scalar;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.function.StringRules;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The rules of lower and upper. The server's own functions depend on its locale and its version of
 * Unicode, so they map only the characters on which all versions agree.
 */
final class PostgresCaseMapping {
  private PostgresCaseMapping() {}

  static FunctionRewriter addRules(FunctionRewriter baseRules, boolean hasIcu) {
    FunctionRewriter rules =
        baseRules
            .with(
                Operator.LOWER_ASCII, call -> call.createResult(formatAsciiMapping(call, "lower")))
            .with(
                Operator.UPPER_ASCII, call -> call.createResult(formatAsciiMapping(call, "upper")))
            .with(Operator.MAY_EQUAL_IGNORING_CASE, PostgresCaseMapping::writeIndexPredicate);
    return hasIcu
        ? rules
            .with(Operator.LOWER, call -> writeMapping(call, "lower"))
            .with(Operator.UPPER, call -> writeMapping(call, "upper"))
        : rules;
  }

  private static String formatAsciiMapping(FunctionCallContext call, String function) {
    return function + "(" + PostgresDialect.toBytewiseValue(call.getArg(0)) + ")";
  }

  /** From the fastest branch to the slowest: ASCII, ICU's root locale, and Spark's own table. */
  private static SqlExpression writeMapping(FunctionCallContext call, String function) {
    SqlExpression text = call.getArg(0);
    boolean isLower = function.equals("lower");
    String unstableClass = StringRules.formatUnstableCaseClass(PostgresStrings.REGEXP_SYNTAX, "Σ");
    // The mapping of sigma depends on whether adjacent marks are assigned, as all are below Hebrew.
    String isUnstable =
        unstableClass + (isLower ? "|Σ.*[^\\u0000-\\u052F]|[^\\u0000-\\u052F].*Σ" : "");
    return call.createResult(
            ("CASE WHEN octet_length(%1$s) = char_length(%1$s) THEN %2$s"
                    + " WHEN %1$s !~ %3$s THEN %4$s((%1$s) COLLATE \"und-x-icu\") COLLATE \"C\" ELSE %5$s END")
                .formatted(
                    text,
                    formatAsciiMapping(call, function),
                    call.dialect().formatStringLiteral(isUnstable),
                    function,
                    formatTableMapping(call, isLower)))
        .withBound(RemoteColumnHandle.UNLIMITED);
  }

  private static String formatTableMapping(FunctionCallContext call, boolean isLower) {
    CaseTable table = call.getConstantArg(1, CaseTable.class);
    SqlDialect dialect = call.dialect();
    String sql = PostgresDialect.toBytewiseValue(call.getArg(0)).sql();
    if (isLower) {
      String finalSigma =
          "(%1$s%2$s*)Σ(?!%2$s*%1$s)"
              .formatted(
                  PostgresStrings.REGEXP_SYNTAX.formatClass(table.getCasedLetters()),
                  PostgresStrings.REGEXP_SYNTAX.formatClass(table.getCaseIgnorables()));
      sql =
          "regexp_replace(%s, %s, %s, 'g')"
              .formatted(
                  sql,
                  dialect.formatStringLiteral(finalSigma),
                  dialect.formatStringLiteral("\\1ς"));
    }
    StringBuilder characters = new StringBuilder();
    StringBuilder replacements = new StringBuilder();
    for (Map.Entry<String, String> entry : table.getReplacements().entrySet()) {
      if (entry.getValue().codePoints().count() == 1) {
        characters.append(entry.getKey());
        replacements.append(entry.getValue());
      } else {
        sql = "replace(%s, '%s', '%s')".formatted(sql, entry.getKey(), entry.getValue());
      }
    }
    return "translate(%s, '%s', '%s')".formatted(sql, characters, replacements);
  }

  /** The planner folds the comparison of the probes, and can then use an index on the function. */
  private static SqlExpression writeIndexPredicate(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    if (!call.filtering()
        || !(stored.mapping() instanceof PostgresValueMappings.Text text)
        || !text.collation().isDefault()) {
      return call.writeLiteral(Scalar.Literal.TRUE);
    }
    String function = call.getConstantArg(1, Boolean.class) ? "lower" : "upper";
    String variants =
        call.storedArgs().stream()
            .skip(4)
            .map(variant -> function + "(" + variant + ")")
            .collect(Collectors.joining(", "));
    return call.createResult(
        "(%1$s(%2$s) IN (%3$s) OR %1$s(%4$s) <> %1$s(%5$s))"
            .formatted(function, stored, variants, call.getArg(2), call.getArg(3)));
  }
}
