package dev.sluice.cli.script;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.cli.LauncherOutput;
import dev.sluice.cli.output.FileFormat;
import dev.sluice.cli.output.OutputFile;
import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ScriptRunnerTest {
  private static EmbeddedSpark spark;

  @BeforeAll
  static void startSpark(@TempDir Path home) {
    spark =
        new EmbeddedSpark(
            Map.of(
                EmbeddedSpark.HOME, home.toString(), "spark.sql.session.timeZone", "Asia/Kolkata"));
  }

  @AfterAll
  static void stopSpark() {
    spark.close();
  }

  @Test
  void tableAlignsWideCharactersAndEscapesLineBreaks() {
    assertThat(
            runAndGetResults(
                OutputFormat.TABLE,
                "SELECT * FROM VALUES (1, '数据库'), (2, '한국어'), (100, 'a\\nb\\u001b'), (NULL, NULL) t(n, s)"))
        .isEqualTo(
            """
            +------+----------+
            |    n | s        |
            +------+----------+
            |    1 | 数据库   |
            |    2 | 한국어   |
            |  100 | a\\nb\\x1B |
            | NULL | NULL     |
            +------+----------+
            """);
  }

  @Test
  void printsPlanAsPlainText() {
    assertThat(runAndGetResults(OutputFormat.TABLE, "/* why */ explain SELECT * FROM range(3)"))
        .startsWith("== Physical Plan ==\n");
  }

  @Test
  void csvDistinguishesNullFromEmptyString() {
    assertThat(
            runAndGetResults(
                OutputFormat.CSV, "SELECT NULL a, '' a, 'NULL' `b,c`, 'x\"\\ny' d, 1E-8BD e"))
        .isEqualTo("a,a,\"b,c\",d,e\n,\"\",NULL,\"x\"\"\ny\",0.00000001\n");
  }

  @Test
  void csvWarnsOfFormulasAndSpreadsheetFormatEscapesThem() {
    String query = "SELECT '=1+1' `@a`, ' -x' b, -1.5 c, 'é;+1' d, NULL e";
    LauncherOutput csvOutput = runScript(OutputFormat.CSV, query);
    assertThat(csvOutput.results()).isEqualTo("@a,b,c,d,e\n=1+1,\" -x\",-1.5,é;+1,\n");
    assertThat(csvOutput.messages()).contains("--format spreadsheet").hasLineCount(1);
    assertThat(runAndGetResults(OutputFormat.CSV, "SELECT -1 a")).isEqualTo("a\n-1\n");
    assertThat(runAndGetResults(OutputFormat.SPREADSHEET, query))
        .isEqualTo("\uFEFF\"'@a\",\"b\",\"c\",\"d\",\"e\"\n\"'=1+1\",\"' -x\",-1.5,\"é;+1\",\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "SELECT 1; SELECT 1 FORM t|line 1, column 25",
        "-- note~  SHOW CONNECTIONS 5|line 2, column 20",
        "EXPLAIN ANALYZE~SELECT nope|line 2, column 8",
        "SELECT id,~ 1 / id FROM range(1)|line 2, column 2",
        "BEGIN~SELECT 1;~SELECT nope;~END|line 3, column 8",
        "CREATE TEMP VIEW zero AS~~~SELECT 1 / id FROM range(1);~SELECT * FROM zero|line 5, column 15",
        "SELECT~${n}, nope|line 2"
      })
  void reportsErrorPositionInScript(String script, String expectedPosition) {
    assertThat(runScript(OutputFormat.CSV, script.replace('~', '\n')).messages())
        .startsWith("Error at " + expectedPosition + ": ");
  }

  @Test
  void formatsDatesInProlepticCalendarAndSessionTimeZone() {
    assertThat(
            runAndGetResults(
                OutputFormat.CSV,
                "SELECT DATE'1500-03-01' d, TIMESTAMP'2025-01-01 00:00:00.000001Z' t,"
                    + " TIMESTAMP_NTZ'1582-10-10 02:30:00' n, INTERVAL '1-2' YEAR TO MONTH i"))
        .endsWith(
            "1500-03-01,2025-01-01 05:30:00.000001,1582-10-10 02:30:00,"
                + "INTERVAL '1-2' YEAR TO MONTH\n");
  }

  @Test
  void jsonPreservesNumbersNestingAndDuplicateColumns() {
    assertThat(
            runAndGetResults(
                OutputFormat.JSON,
                """
                SELECT id, 9007199254740993 id, 1.50 id_1, double('NaN') nan, true b, NULL z,
                  x'6162' bin, array(named_struct('f', 0.1F), NULL) a, parse_json('{"k":[1]}') v,
                  map(DATE'2025-01-02', array(NULL, 'é"')) m
                FROM range(1)\
                """))
        .isEqualTo(
            """
            {"id":0,"id_2":9007199254740993,"id_1":1.50,"nan":"NaN","b":true,"z":null,\
            "bin":"YWI=","a":[{"f":0.1},null],"v":{"k":[1]},"m":{"2025-01-02":[null,"é\\""]}}
            """);
  }

  @Test
  void computesLargeResultOnceInOrderAndUnpersistsIt() {
    LongAccumulator callCount = spark.getSession().sparkContext().longAccumulator();
    UDF1<Long, Long> countingUdf =
        id -> {
          callCount.add(1);
          return id;
        };
    spark.getSession().udf().register("counted", countingUdf, DataTypes.LongType);
    String table =
        runAndGetResults(OutputFormat.TABLE, "SELECT counted(id) n FROM range(0, 5000, 1, 7)");
    assertThat(table.lines().skip(3).limit(5000)).isSorted().doesNotHaveDuplicates().hasSize(5000);
    assertThat(callCount.value()).isEqualTo(5000);
    assertThat(spark.getSession().sparkContext().getPersistentRDDs().size()).isZero();
  }

  @Test
  void substitutesOrBindsVariables() {
    assertThat(runAndGetResults(OutputFormat.CSV, "SELECT ${n} + 1 a, :name b -- ${other}\n;"))
        .isEqualTo("a,b\n42,O'Hara\n");
    assertThat(runScript(OutputFormat.CSV, "SELECT '${misspelled}'").messages())
        .contains("[SLUICE_UNDEFINED_VARIABLE]", "${misspelled}");
  }

  @Test
  void runsCompoundBlockAsOneStatement() {
    assertThat(
            runAndGetResults(
                OutputFormat.CSV, "BEGIN DECLARE x INT DEFAULT 1; SET x = 2; SELECT x; END;"))
        .isEqualTo("x\n2\n");
  }

  @Test
  void stopsAtFirstFailureAndReportsItsLine() {
    LauncherOutput output =
        runScript(OutputFormat.CSV, "SELECT 1 a;\n\nSELECT\n  nope FROM range(1);\nSELECT 2 b");
    assertThat(output.status()).isEqualTo(1);
    assertThat(output.results()).isEqualTo("a\n1\n");
    assertThat(output.messages())
        .startsWith("Error at line 4, column 3: [UNRESOLVED_COLUMN")
        .hasLineCount(1);
  }

  @Test
  void reportsUnclosedQuoteAsSyntaxError() {
    assertThat(runScript(OutputFormat.CSV, "SET a = it's; SELECT 2").messages())
        .startsWith("Error at line 1: [PARSE_SYNTAX_ERROR] ")
        .endsWith(" SQLSTATE: 42601\n");
  }

  @Test
  void sqlHandlerCatchesSluiceErrorBySqlState() {
    String script =
        "BEGIN DECLARE EXIT HANDLER FOR SQLSTATE '42P08' SELECT 'handled' n; SELECT * FROM check_catalog('missing'); END;";
    assertThat(runAndGetResults(OutputFormat.CSV, script)).isEqualTo("n\nhandled\n");
  }

  @Test
  void escapesControlCharactersInErrorMessage() {
    assertThat(runScript(OutputFormat.CSV, "SELECT int('\u001b[2J')").messages())
        .contains("\\x1B[2J")
        .doesNotContain("\u001b");
  }

  @Test
  void printsCauseAndNoRowsAfterTaskFailure() {
    LauncherOutput output = runScript(OutputFormat.CSV, "SELECT 1 / (id - 4000) FROM range(5000)");
    assertThat(output.results()).isEmpty();
    assertThat(output.messages())
        .startsWith("Error at line 1, column 8: [DIVIDE_BY_ZERO]")
        .hasLineCount(1);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "CREATE TABLE t USING jdbc OPTIONS (user 'me' password 'canary')",
        "CREATE TABLE t USING jdbc OPTIONS (password 'a' 'b'canary'')",
        "CREATE TABLE t USING jdbc OPTIONS (password canary)",
        "CREATE TABLE t USING jdbc OPTIONS (password 'canary)",
        "CREATE CONECTION c TYPE mysql OPTIONS (password 'canary')",
        "CREATE CONNECTION c TYPE mysql OPTIONS (pasword canary canary)",
        "SET a.password = canary; SELECT raise_error('canary')",
        "SELECT * FROM `jdbc:nope://me:canary@db/shop`",
        "SELECT int('jdbc:nope://db/shop?password=canary&ssl=true')"
      })
  void redactsPasswordInErrorMessage(String script) {
    LauncherOutput output = runScript(OutputFormat.TABLE, script);
    assertThat(output.status()).isEqualTo(1);
    assertThat(output.results() + output.messages()).startsWith("Error").doesNotContain("canary");
  }

  /** {@code -Dsluice.tables} sets the number of generated tables. */
  @Test
  void csvOutputReadsBackUnchanged(@TempDir Path directory) {
    long firstSeed = Long.getLong("sluice.seed", 1);
    for (long seed = firstSeed; seed < firstSeed + Integer.getInteger("sluice.tables", 4); seed++) {
      Random random = new Random(seed);
      StructType schema = new StructType();
      for (int index = 0; index <= seed % 4; index++) {
        schema = schema.add("c;" + index, DataTypes.StringType);
      }
      int columnCount = schema.size();
      List<Row> rows =
          Stream.generate(() ->
                  RowFactory.create(
                      Stream.generate(() -> generateText(random)).limit(columnCount).toArray()))
              .limit(300)
              .toList();
      spark.getSession().createDataFrame(rows, schema).createOrReplaceTempView("generated");
      Path file = directory.resolve(seed + ".csv");

      assertThat(runToFile("FROM generated", file).status()).isZero();
      Dataset<Row> loaded = spark.getSession().sql("FROM csv.`" + file + "` WITH (header = true)");
      assertThat(loaded.schema()).as("seed %s", seed).isEqualTo(schema);
      assertThat(loaded.collectAsList()).as("seed %s", seed).isEqualTo(rows);
    }
  }

  @Test
  void typedValuesReadBackFromCsvAndParquet(@TempDir Path directory) {
    String query =
        """
        SELECT 12345678901234567890.10 n, double('-Infinity') f, 0.1F r, true b, x'00FF' bin, DATE'1500-03-01' d,
          TIMESTAMP'2025-01-01 00:00:00.000001Z' t, TIMESTAMP_NTZ'1582-10-10 02:30:00' ntz,
          INTERVAL '1-2' YEAR TO MONTH ym, INTERVAL '1 02:03:04.5' DAY TO SECOND dt, int(NULL) z\
        """;
    runToFile(query, directory.resolve("a.csv"));
    assertThat(
            runAndGetResults(
                OutputFormat.JSON,
                "CREATE TEMP VIEW typed (%s) USING csv OPTIONS (path '%s/a.csv', header true); FROM typed"
                    .formatted(
                        spark.getSession().sql(query).schema().asNullable().toDDL(), directory)))
        .isEqualTo(runAndGetResults(OutputFormat.JSON, query));

    String nestedQuery =
        query
            + ", map('k', array(id, NULL)) m, parse_json('[1]') v, id, id FROM range(0, 1500, 1, 3)";
    assertThat(runToFile(nestedQuery, directory.resolve("A.PARQUET")).messages()).isEmpty();
    assertThat(runAndGetResults(OutputFormat.JSON, "FROM parquet.`" + directory + "/A.PARQUET`"))
        .isEqualTo(runAndGetResults(OutputFormat.JSON, nestedQuery));
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("a.csv", "A.PARQUET");
  }

  @Test
  void outputReplacesFileWithLastResultOnlyAfterSuccess(@TempDir Path directory)
      throws IOException {
    Path file = Files.writeString(directory.resolve("target"), "old");
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-------"));
    Path link = Files.createSymbolicLink(directory.resolve("link.csv"), file);

    assertThat(runToFile("SELECT id FROM range(5000); SELECT 1 / 0", link).status()).isOne();
    assertThatThrownBy(() -> runToFile("SET a = b", link))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.INVALID_ARGUMENT);
    assertThatThrownBy(() ->
            OutputFile.of(link)
                .replaceContent(path -> {
                  Files.writeString(path, "partial");
                  throw new IOException("No space left on device");
                }))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.IO_ERROR);
    assertThat(file).hasContent("old");

    assertThat(runToFile("SELECT id FROM range(5000); SELECT 'é' b; SET a = b", link))
        .isEqualTo(new LauncherOutput(0, "", ""));
    assertThat(Files.readString(file)).isEqualTo("b\né\n");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(directory.toFile().list()).containsExactlyInAnyOrder("target", "link.csv");
    assertThat(spark.getSession().sparkContext().getPersistentRDDs().size()).isZero();
  }

  private static @Nullable String generateText(Random random) {
    List<String> tokens =
        List.of(
            "\"", "\\", ",", ";", "\t", " ", "\n", "\r", "\r\n", "#", "NULL", "\\N", "\0", "\uFEFF",
            "\u2028", "a", "é", "😀");
    return random.nextInt(8) == 0
        ? null
        : random
            .ints(random.nextInt(5), 0, tokens.size())
            .mapToObj(tokens::get)
            .collect(Collectors.joining());
  }

  private static LauncherOutput runToFile(String script, Path file) {
    FileFormat format = FileFormat.fromExtension(file);
    return LauncherOutput.of(streams -> {
      try {
        return createRunner(format.toTextFormat().orElse(OutputFormat.TABLE), streams)
                .runToFile(script, OutputFile.of(file), format == FileFormat.PARQUET)
            ? 0
            : 1;
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    });
  }

  private static String runAndGetResults(OutputFormat format, String script) {
    LauncherOutput output = runScript(format, script);
    assertThat(output.messages()).isEmpty();
    return output.results();
  }

  private static LauncherOutput runScript(OutputFormat format, String script) {
    return LauncherOutput.of(streams -> createRunner(format, streams).run(script) ? 0 : 1);
  }

  private static ScriptRunner createRunner(OutputFormat format, StandardStreams streams) {
    VariableSubstitutor substitutor = new VariableSubstitutor(Map.of("n", "41", "name", "O'Hara"));
    return new ScriptRunner(
        spark.getSession(), format, substitutor, CredentialScrubber.ofArguments(), streams);
  }
}
