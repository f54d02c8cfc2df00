package dev.sluice.cli.script;

import dev.sluice.cli.output.OutputFile;
import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.output.ParquetPrinter;
import dev.sluice.cli.output.QueryResult;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.jspecify.annotations.Nullable;

/** Runs scripts in one session, and prints each result or the first failure. */
public final class ScriptRunner {
  private final SparkSession spark;
  private final OutputFormat format;
  private final VariableSubstitutor substitutor;
  private final StandardStreams streams;
  private final AtomicBoolean cancelled = new AtomicBoolean();
  private volatile String jobGroup = "";
  private CredentialScrubber scrubber;

  public ScriptRunner(
      SparkSession spark,
      OutputFormat format,
      VariableSubstitutor substitutor,
      CredentialScrubber scrubber,
      StandardStreams streams) {
    this.spark = spark;
    this.format = format;
    this.substitutor = substitutor;
    this.scrubber = scrubber;
    this.streams = streams;
  }

  /** Runs the statements in order. Returns false after the first statement that fails. */
  public boolean run(String script) {
    return runScript(
        script,
        (statement, result) -> {
          try (result) {
            print(statement, result, streams);
          }
        });
  }

  /**
   * As {@link #run}, but prints no result. If every statement succeeds, replaces {@code file} with
   * the last result, as Parquet or else in this runner's format.
   */
  public boolean runToFile(String script, OutputFile file, boolean isParquet) throws IOException {
    try (LastResult last = new LastResult()) {
      if (!runScript(script, last)) {
        return false;
      }
      ScriptStatement statement = last.statement;
      QueryResult result = last.result;
      if (statement == null || result == null) {
        throw new SluiceException(
            ErrorCondition.INVALID_ARGUMENT,
            "--output needs a statement that returns a result. The file is unchanged.");
      }
      file.replaceContent(path -> {
        if (isParquet) {
          ParquetPrinter.print(spark, result, path);
        } else {
          try (Writer text =
              new BufferedWriter(
                  new OutputStreamWriter(Files.newOutputStream(path), StandardCharsets.UTF_8))) {
            print(
                statement, result, new StandardStreams(streams.input(), text, streams.messages()));
          }
        }
      });
      return true;
    }
  }

  private boolean runScript(String script, ResultConsumer consumer) {
    jobGroup = UUID.randomUUID().toString();
    cancelled.set(false);
    spark.sparkContext().setJobGroup(jobGroup, null, true);
    try {
      return StatementSplitter.split(script).stream()
          .allMatch(statement -> runStatement(statement, consumer));
    } finally {
      spark.sparkContext().clearJobGroup();
    }
  }

  /** Cancels the running script from another thread. Returns false if it was already cancelled. */
  public boolean cancel() {
    boolean isFirstRequest = !cancelled.getAndSet(true);
    // The statement may be between two jobs, or still being planned.
    spark.sparkContext().cancelJobGroupAndFutureJobs(jobGroup);
    return isFirstRequest;
  }

  private boolean runStatement(ScriptStatement statement, ResultConsumer consumer) {
    try {
      throwIfCancelled();
      Optional<QueryResult> optionalResult =
          ProgressReporter.runWithProgress(spark, streams, () -> execute(statement));
      if (optionalResult.isPresent()) {
        consumer.accept(statement, optionalResult.get());
      }
      return true;
    } catch (BrokenPipeException e) {
      return false;
    } catch (Throwable e) { // Undeclared checked exceptions from Scala, and StackOverflowError.
      streams
          .messages()
          .println(cancelled.get() ? "Cancelled." : ErrorFormatter.format(e, statement, scrubber));
      return false;
    }
  }

  private void throwIfCancelled() {
    if (cancelled.get()) {
      throw new CancellationException();
    }
  }

  private Optional<QueryResult> execute(ScriptStatement statement) {
    statement.requireClosed();
    String sql = substitutor.substitute(statement, spark.conf());
    Map<String, Object> parameters = substitutor.getParameters(statement);
    Dataset<Row> query = parameters.isEmpty() ? spark.sql(sql) : spark.sql(sql, parameters);
    if (statement.assignsSetting()) {
      scrubber = scrubber.withStatement(sql);
      return Optional.empty();
    }
    return query.schema().isEmpty()
        ? Optional.empty()
        : Optional.of(QueryResult.of(query).withRowCheck(this::throwIfCancelled));
  }

  private void print(ScriptStatement statement, QueryResult result, StandardStreams target)
      throws IOException {
    try {
      if (format == OutputFormat.TABLE
          && statement.returnsPlainText()
          && result.getColumns().size() == 1) {
        for (InternalRow row : result) {
          target
              .results()
              .write(result.getColumns().getFirst().formatValue(row).stripTrailing() + "\n");
        }
        target.results().flush();
      } else {
        format.print(result, target);
      }
    } catch (IOException e) {
      if ("Broken pipe".equals(e.getMessage())) {
        throw new BrokenPipeException();
      }
      throw e;
    } catch (CancellationException e) {
      // Otherwise the buffered end of a row would precede the next result.
      target.results().flush();
      throw e;
    }
  }

  /** Receives each result of a script, and must close it. */
  private interface ResultConsumer {
    void accept(ScriptStatement statement, QueryResult result) throws IOException;
  }

  /** Keeps the latest result, whose rows are on disk. */
  private static final class LastResult implements ResultConsumer, AutoCloseable {
    private @Nullable ScriptStatement statement;
    private @Nullable QueryResult result;

    @Override
    public void accept(ScriptStatement newStatement, QueryResult newResult) {
      close();
      statement = newStatement;
      result = newResult;
    }

    @Override
    public void close() {
      if (result != null) {
        result.close();
      }
    }
  }

  /** The consumer of standard output has closed it, as {@code head} does. This needs no message. */
  private static final class BrokenPipeException extends IOException {
    private static final long serialVersionUID = 1L;
  }
}
