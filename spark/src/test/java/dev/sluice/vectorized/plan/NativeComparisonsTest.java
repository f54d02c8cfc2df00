package dev.sluice.vectorized.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.TestSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compares decimals in vectors that are long enough, and dense enough, for SIMD instructions. */
class NativeComparisonsTest extends NativePlanTestBase {
  private static final Path TABLE_DIRECTORY = TestSpark.createTempDirectory().resolve("decimals");

  @BeforeEach
  void createDecimalView() {
    if (!Files.exists(TABLE_DIRECTORY)) {
      spark
          .sql(
              """
              SELECT id, CAST(id DIV 10 AS INT) AS k,
                CAST((id * 7919 % 11 - 5) * 36893488147419103233 AS DECIMAL(30, 2)) AS a,
                CAST((id * 104729 % 13 - 6) * 36893488147419103233 AS DECIMAL(30, 2)) AS b,
                CAST(IF(id % 500 = 0, NULL, id % 3 * 36893488147419103233) AS DECIMAL(30, 2)) AS c,
                CAST(id * 7919 % 11 AS DECIMAL(7, 2)) AS x, CAST(id * 104729 % 13 AS DECIMAL(7, 2)) AS y
              FROM range(0, 12000, 1, 1)
              """)
          .write()
          .format("delta")
          .save(TABLE_DIRECTORY.toString());
    }
    spark.read().format("delta").load(TABLE_DIRECTORY.toString()).createOrReplaceTempView("t");
  }

  @Test
  void comparesWideDecimalsAsValues() {
    String sums =
        Stream.concat(
                Stream.of("=", "<>", "<", "<=", ">", ">=", "<=>")
                    .flatMap(op -> Stream.of("b", "c", "0").map(right -> "a " + op + " " + right)),
                Stream.of("a IN (b, c)", "a IN (0, 1, 2)", "a BETWEEN b AND c", "a > b OR a = c"))
            .map(predicate -> "sum(id * CAST(" + predicate + " AS INT))")
            .collect(Collectors.joining(", "));

    assertComputedNatively("SELECT " + sums + " FROM t");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT sum(id) FILTER (WHERE a = b), sum(id) FILTER (WHERE a > b) FROM t",
        "SELECT sum(id) FROM t WHERE a = b",
        "SELECT sum(id) FROM t WHERE b <> 0 AND a / b = c / b",
        "SELECT sum(id) FROM t WHERE a = b OR a = c",
        "SELECT (SELECT sum(id) FROM t WHERE a = b), max(id) FROM t WHERE a = c",
        "SELECT sum(k * CAST(x > y AS INT)) FROM (SELECT k, sum(x) x, sum(y) y FROM t GROUP BY k)",
        "SELECT sum(l.id) FROM t l JOIN t r ON l.k = r.k AND l.a = r.b",
        "SELECT sum(l.id), count(r.id) FROM t l LEFT JOIN t r ON l.k = r.k AND l.a = r.b AND l.b > r.c",
        "SELECT sum(l.id) FROM t l JOIN t r ON l.k = r.k AND IF(l.y > 0, l.x / l.y, NULL) > IF(r.y > 0, r.x / r.y, NULL)",
        "SELECT sum(id) FROM t l WHERE x = 1 OR EXISTS (SELECT 1 FROM t r WHERE l.k = r.k AND l.a = r.c)",
        "SELECT sum(id) FROM t WHERE a NOT IN (SELECT c FROM t WHERE id BETWEEN 1 AND 100)"
      })
  void comparesWideDecimalsInEveryClause(String sql) {
    assertComputedNatively(sql);
  }

  private void assertComputedNatively(String sql) {
    assertThat(getOnlyFragment(executeAndCompare(sql)).childInputs()).isEmpty();
  }
}
