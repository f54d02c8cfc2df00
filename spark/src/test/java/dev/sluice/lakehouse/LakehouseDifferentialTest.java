package dev.sluice.lakehouse;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.sluice.lakehouse.CatalogSession.Outcome;
import dev.sluice.lakehouse.StatementGenerator.Kind;
import dev.sluice.lakehouse.StatementGenerator.ObjectName;
import dev.sluice.lakehouse.StatementGenerator.Template;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs the same statements in a lakehouse and in spark_catalog with Delta tables, and compares
 * their rows and error conditions. {@code -Dsluice.sequences} sets the number of generated
 * sequences, and {@code -Dsluice.seed} the seed of the first. {@code -Dsluice.rounds} repeats the
 * test of wrong kinds.
 */
class LakehouseDifferentialTest extends LakehouseTestBase {
  private static final long FIRST_SEED = Long.getLong("sluice.seed", 1);
  private static final int SEQUENCE_COUNT = Integer.getInteger("sluice.sequences", 1);
  private static final int SEQUENCE_LENGTH = 50;
  private static final String SCHEMA = StatementGenerator.SCHEMAS.getFirst();

  private final List<String> history = new ArrayList<>();
  private final List<String> differences = new ArrayList<>();
  // Not the common pool: Parquet's reader needs its threads.
  private final ExecutorService executor = Executors.newSingleThreadExecutor();
  private CatalogSession reference;
  private CatalogSession lakehouse;
  private boolean hasDiverged;

  @BeforeEach
  void openCatalogs() {
    lakehouse = new CatalogSession(spark, "lake", "actual");
    reference = new CatalogSession(TestSpark.newSession(home), "spark_catalog", "expected");
    for (String schema : StatementGenerator.SCHEMAS) {
      compareSuccess("CREATE SCHEMA " + schema);
    }
    compareSuccess("USE " + SCHEMA, "SET spark.sql.sources.default = delta");
  }

  @AfterEach
  void dropReferenceSchemas() {
    executor.close();
    reference.execute("CLEAR CACHE");
    for (String schema : StatementGenerator.SCHEMAS) {
      reference.execute("DROP SCHEMA IF EXISTS " + schema + " CASCADE");
    }
  }

  static LongStream listSeeds() {
    return LongStream.range(FIRST_SEED, FIRST_SEED + SEQUENCE_COUNT);
  }

  @ParameterizedTest
  @MethodSource("listSeeds")
  void generatedSequencesHaveTheSameOutcomes(long seed) {
    createObjects();
    var generator = new StatementGenerator(seed, reference);
    int successCount = 0;
    for (int index = 0; index < SEQUENCE_LENGTH && !hasDiverged; index++) {
      Template template = generator.chooseTemplate();
      ObjectName target = generator.chooseTarget(template);
      String statement = generator.expand(template, target);
      if (!IntendedDifference.appliesTo(statement, reference.getKind(target))
          && compare(statement).isSuccess()) {
        successCount++;
        if (template.targetKind() != Kind.NONE && !statement.matches("(SELECT|DESC|SHOW).*")) {
          compare("SELECT * FROM " + target);
        }
      }
    }
    for (ObjectName name : StatementGenerator.listNames()) {
      if (!hasDiverged && compare("SELECT * FROM " + name).isSuccess()) {
        compare("API isCached " + name);
        compare("DESCRIBE EXTENDED " + name);
        compare("DESCRIBE HISTORY " + name);
      }
    }
    assertNoDifference(seed);
    if (!hasDiverged) {
      assertThat(successCount).isGreaterThan(SEQUENCE_LENGTH / 5);
    }
  }

  /** Applies every template to a view and to a missing schema, and those of views to a table. */
  @Test
  void wrongKindsOfObjectHaveTheSameOutcomes() {
    createObjects();
    compareSuccess("DROP SCHEMA " + StatementGenerator.SCHEMAS.getLast());
    if (!TestStorage.isS3()) {
      compare("ALTER TABLE a RENAME TO a");
    }
    var generator = new StatementGenerator(FIRST_SEED, reference);
    for (int round = 0; round < Integer.getInteger("sluice.rounds", 1); round++) {
      for (Template template : StatementGenerator.getTemplates()) {
        if (template.targetKind() == Kind.NONE) {
          continue;
        }
        compare(
            generator.expand(template, new ObjectName(StatementGenerator.SCHEMAS.getLast(), "a")));
        boolean isForViews = template.text().matches(".*\\bVIEW\\b.*");
        ObjectName target = new ObjectName(SCHEMA, isForViews ? "a" : "b");
        String statement = generator.expand(template, target);
        if (!IntendedDifference.appliesTo(statement, reference.getKind(target))) {
          compare(statement);
        }
        if (hasDiverged || reference.getKind(target) != (isForViews ? Kind.TABLE : Kind.VIEW)) {
          for (String name : StatementGenerator.OBJECTS) {
            for (CatalogSession session : List.of(reference, lakehouse)) {
              session.execute("DROP TABLE IF EXISTS " + name);
            }
          }
          hasDiverged = false;
          createObjects();
        }
      }
    }
    assertNoDifference(FIRST_SEED);
  }

  @ParameterizedTest
  @EnumSource
  void intendedDifferencesHaveDocumentedOutcomes(IntendedDifference difference) {
    assumeFalse(IntendedDifference.isUnsupportedByStorage(difference.example));
    createObjects();
    String example =
        difference.example.replace("$directory", tempDirectory.resolve("c").toString());
    assertThat(reference.execute(example).toString()).contains(difference.expectedInSparkCatalog);
    assertThat(lakehouse.execute(example).toString()).contains(difference.expectedInLakehouse);
  }

  private void createObjects() {
    compareSuccess(
        "CREATE TABLE a PARTITIONED BY (p) AS SELECT 1 AS id, 'a' AS v, 1 AS p",
        "CREATE VIEW b AS SELECT * FROM a",
        "CREATE OR REPLACE TEMPORARY VIEW temp AS SELECT 9 AS id, 't' AS v, 0 AS p");
  }

  private void compareSuccess(String... statements) {
    for (String statement : statements) {
      assertThat(compare(statement).message()).as(statement).isEmpty();
    }
  }

  /** Returns the outcome in spark_catalog. */
  private Outcome compare(String statement) {
    var actualFuture = CompletableFuture.supplyAsync(() -> lakehouse.execute(statement), executor);
    Outcome expected = reference.execute(statement);
    Outcome actual = actualFuture.join();
    history.add(statement + (expected.isSuccess() ? "" : "  -- " + expected.condition()));
    if (expected.condition().equals("DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION")) {
      // In spark_catalog the files of a failed CREATE block the name. In a lakehouse the name stays
      // available.
      hasDiverged = true;
    } else if (!expected.matches(actual)) {
      differences.add(
          "%s%n  spark_catalog: %s%n  lakehouse:     %s".formatted(statement, expected, actual));
      hasDiverged |= expected.isSuccess() != actual.isSuccess();
    }
    return expected;
  }

  /** Prints the result at once, because a long run continues after a difference. */
  private void assertNoDifference(long seed) {
    System.out.printf(
        "-Dsluice.seed=%d: %d statements, %d differences%n",
        seed, history.size(), differences.size());
    if (!differences.isEmpty()) {
      history.forEach(System.out::println);
      differences.forEach(System.out::println);
    }
    assertThat(differences).isEmpty();
  }
}
