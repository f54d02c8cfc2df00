package dev.sluice.connector.duckdb;

import dev.sluice.ir.Operator;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.function.AggregateRules;
import java.util.List;

/** The rules of DuckDB's ordered aggregates. */
final class DuckDbAggregates {
  private DuckDbAggregates() {}

  static FunctionRewriter addRules(FunctionRewriter rules) {
    return rules
        .with(Operator.STRING_AGG, call -> AggregateRules.writeStringAgg(call, false))
        .with(Operator.STRING_AGG_DISTINCT, call -> AggregateRules.writeStringAgg(call, true))
        .with(Operator.PERCENTILE_DISC, createRankRule("greatest(ceil(count({0}) * {1}), 1)"))
        .with(Operator.PERCENTILE_LOWER, createRankRule("floor((count({0}) - 1) * {1}) + 1"))
        .with(Operator.PERCENTILE_HIGHER, createRankRule("ceil((count({0}) - 1) * {1}) + 1"));
  }

  /**
   * Selects the value whose 1-based rank is {@code rankTemplate}. DuckDB's quantile functions round
   * the rank differently from Spark.
   */
  private static FunctionRewriter.FunctionRewriteRule createRankRule(String rankTemplate) {
    return call -> {
      String template =
          "list_extract(list_sort(list({0}), '%s', 'NULLS LAST'), CAST(%s AS BIGINT))"
              .formatted(AggregateRules.isTrue(call, 2) ? "ASC" : "DESC", rankTemplate);
      return call.createChoiceResult(call.fillTemplate(template).sql(), List.of(call.getArg(0)));
    };
  }
}
