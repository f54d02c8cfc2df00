package dev.sluice.cli.command;

import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.script.ScriptRunner;
import dev.sluice.cli.script.ScriptStatement;
import dev.sluice.cli.script.StatementSplitter;
import dev.sluice.cli.script.VariableSubstitutor;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.IOException;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.spark.sql.SparkSession;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;

/**
 * Prints and runs the steps of the demo, which are separated by blank lines. A step is SQL,
 * optionally followed by one launcher command. SQL after {@link #SOURCE_PROMPT} runs on the {@code
 * source} connection, not in Spark. A step that sets {@link #NATIVE_SETTING} prints the times of
 * its queries in place of their rows.
 */
record DemoScriptRunner(SparkSession spark, StandardStreams streams, Connection source) {
  private static final String COMMAND_PREFIX = "$ sluice ";
  private static final String SOURCE_PROMPT = "shop=# ";
  private static final Pattern SCAN_SUMMARY_LINE =
      Pattern.compile(
          "External engine query:|Fetched:|Keys for |Files (kept|pruned):|\\(\\d+\\) NativeScan|Computed:");
  private static final String NATIVE_SETTING = "spark.sluice.native.enabled";
  private static final int TIMED_RUN_COUNT = 3;

  /** Runs the steps in order. Returns false after the first step that fails. */
  boolean run(String script) throws IOException, SQLException {
    for (String step : script.strip().split("\n\n", -1)) {
      streams.results().append('\n').append(step).append('\n').flush();
      String[] sqlAndCommand = step.split(Pattern.quote(COMMAND_PREFIX), 2);
      if (!runSql(sqlAndCommand[0])
          || (sqlAndCommand.length > 1 && !runCommand(sqlAndCommand[1].split(" ", -1)))) {
        return false;
      }
    }
    return true;
  }

  private boolean runSql(String script) throws IOException, SQLException {
    if (script.contains(SOURCE_PROMPT)) {
      try (Statement statement = source.createStatement()) {
        statement.execute(script.replace(SOURCE_PROMPT, ""));
      }
      return true;
    }
    if (script.contains(NATIVE_SETTING)) {
      return runTimedSql(script);
    }
    if (StatementSplitter.split(script).stream().noneMatch(ScriptStatement::returnsPlainText)) {
      return createRunner(streams).run(script);
    }
    StringWriter plan = new StringWriter();
    boolean succeeded =
        createRunner(new StandardStreams(streams.input(), plan, streams.messages())).run(script);
    // EXPLAIN prints the initial plan after the final plan.
    String[] finalAndInitialPlans = plan.toString().split("(?m)^\\(\\d+\\) ResultQueryStage", 2);
    for (String line : finalAndInitialPlans[0].lines().toList()) {
      if (SCAN_SUMMARY_LINE.matcher(line).lookingAt()) {
        streams.printLine("    " + line);
      }
    }
    return succeeded;
  }

  private boolean runTimedSql(String script) throws IOException {
    for (ScriptStatement statement : StatementSplitter.split(script)) {
      if (statement.code().startsWith("SELECT")) {
        printQueryTime(statement.text());
      } else if (!createRunner(streams).run(statement.text())) {
        return false;
      }
    }
    return true;
  }

  private void printQueryTime(String sql) throws IOException {
    long minNanos = Long.MAX_VALUE;
    int rowCount = 0;
    for (int run = 0; run < TIMED_RUN_COUNT; run++) {
      long startNanos = System.nanoTime();
      rowCount = spark.sql(sql).collectAsList().size();
      minNanos = Math.min(minNanos, System.nanoTime() - startNanos);
    }
    boolean isNative = Boolean.parseBoolean(spark.conf().get(NATIVE_SETTING, "true"));
    streams.printLine(
        "    Engine %s: %s rows in %s ms"
            .formatted(isNative ? "on" : "off", rowCount, TimeUnit.NANOSECONDS.toMillis(minNanos)));
  }

  private boolean runCommand(String... arguments) throws IOException {
    CommandLine commandLine =
        RootCommand.createCommandLine(streams, CredentialScrubber.ofArguments());
    SessionCommand command =
        (SessionCommand) commandLine.parseArgs(arguments).subcommand().commandSpec().userObject();
    return command.run(spark) == ExitCode.OK;
  }

  private ScriptRunner createRunner(StandardStreams targetStreams) {
    return new ScriptRunner(
        spark,
        OutputFormat.TABLE,
        new VariableSubstitutor(Map.of()),
        CredentialScrubber.ofArguments(),
        targetStreams);
  }
}
