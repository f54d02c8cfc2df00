package dev.sluice.vectorized.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.conf.SluiceConf;
import dev.sluice.testing.ExecutedQuery;
import org.junit.jupiter.api.Test;

/** Compares the native engine's ordered and statistical aggregates with Spark's. */
class NativeAggregatesTest extends NativePlanTestBase {
  @Test
  void computesOrderedAggregatesAndRegressions() {
    setConf(SluiceConf.NATIVE_FORCED, true);
    String sql =
        """
        SELECT store, median(price), percentile_cont(0.37) WITHIN GROUP (ORDER BY sqrt(id) DESC),
          percentile_disc(0.9) WITHIN GROUP (ORDER BY item), any_value(id % 7), first(length(store), true),
          listagg(DISTINCT string(item), ',') WITHIN GROUP (ORDER BY string(item)),
          listagg(string(day)) WITHIN GROUP (ORDER BY weight DESC, id) FILTER (WHERE item = 3),
          round(regr_slope(weight, item), 9), round(regr_intercept(weight, item), 6), regr_slope(weight, id % 7 / 10),
          round(regr_r2(weight, item), 9), round(regr_sxx(weight, item), 2), round(regr_sxy(weight, item), 2)
        FROM sales GROUP BY store
        """;
    assertThat(getOnlyFragment(executeAndCompare(sql)).notPushed()).isEmpty();
  }

  @Test
  void firstOfSortedInputStaysInSpark() {
    setConf(SluiceConf.NATIVE_FORCED, true);
    ExecutedQuery query =
        executeAndCompare("SELECT first(day) FROM (SELECT * FROM sales ORDER BY id DESC)");
    assertThat(query.formatRows()).containsExactly("119");
  }
}
