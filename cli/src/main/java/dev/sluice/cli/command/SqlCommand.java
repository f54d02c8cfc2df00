package dev.sluice.cli.command;

import dev.sluice.cli.output.FileFormat;
import dev.sluice.cli.output.OutputFile;
import dev.sluice.cli.output.OutputFormat;
import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.script.ScriptRunner;
import dev.sluice.cli.script.VariableSubstitutor;
import dev.sluice.cli.session.EmbeddedSpark;
import dev.sluice.cli.session.InputFileReader;
import dev.sluice.cli.shell.Shell;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
    name = "sql",
    description = "Runs statements from -e, -f or standard input, or opens a shell on a terminal.",
    sortOptions = false)
final class SqlCommand implements Callable<Integer> {
  private final StandardStreams streams;
  private final CredentialScrubber scrubber;

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec command;

  @Option(names = "-e", paramLabel = "SQL", description = "Statements, separated by semicolons.")
  private @Nullable String inlineSql;

  @Option(names = "-f", paramLabel = "FILE", description = "A UTF-8 file of statements.")
  private @Nullable Path scriptFile;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = OutputFormat.OPTION_DESCRIPTION + " With --output, also parquet.")
  private @Nullable FileFormat requestedFormat;

  @Option(
      names = "--output",
      paramLabel = "FILE",
      description =
          "Writes the last result to FILE, atomically. Its extension selects the default format.")
  private @Nullable Path outputPath;

  @Option(
      names = "--var",
      paramLabel = "NAME=VALUE",
      description = "A variable: $${NAME} substitutes it as SQL, and :NAME binds it as a string.")
  private List<String> variables = new ArrayList<>();

  @Mixin private final SparkOptions sparkOptions = new SparkOptions();

  SqlCommand(StandardStreams streams, CredentialScrubber scrubber) {
    this.streams = streams;
    this.scrubber = scrubber;
  }

  @Override
  public Integer call() throws IOException {
    Map<String, String> settings = sparkOptions.loadSettings();
    VariableSubstitutor substitutor =
        new VariableSubstitutor(sparkOptions.parseKeyValuePairs("--var", variables));
    FileFormat format = getFormat();
    Optional<OutputFile> outputFile = findOutputFile();
    Optional<String> script = readScript();
    if (script.isEmpty() && outputFile.isPresent()) {
      throw createUsageError("--output needs -e, -f or statements on standard input.");
    }
    try (EmbeddedSpark spark = new EmbeddedSpark(settings)) {
      ScriptRunner runner =
          new ScriptRunner(
              spark.getSession(),
              format.toTextFormat().orElse(OutputFormat.TABLE),
              substitutor,
              scrubber.withSettings(settings),
              streams);
      if (script.isPresent()) {
        boolean succeeded =
            outputFile.isPresent()
                ? runner.runToFile(script.get(), outputFile.get(), format == FileFormat.PARQUET)
                : runner.run(script.get());
        return succeeded ? ExitCode.OK : ExitCode.SOFTWARE;
      }
      Shell.open(runner, spark);
      return ExitCode.OK;
    }
  }

  private FileFormat getFormat() {
    if (outputPath != null) {
      return Objects.requireNonNullElse(requestedFormat, FileFormat.fromExtension(outputPath));
    }
    if (requestedFormat == FileFormat.PARQUET) {
      throw createUsageError("--format parquet needs --output FILE.");
    }
    return Objects.requireNonNullElse(requestedFormat, FileFormat.TABLE);
  }

  private Optional<OutputFile> findOutputFile() throws IOException {
    try {
      return outputPath == null ? Optional.empty() : Optional.of(OutputFile.of(outputPath));
    } catch (IllegalArgumentException e) {
      throw createUsageError("Cannot write --output " + outputPath + ": " + e.getMessage() + ".");
    }
  }

  /** Returns the script, or empty if the statements come from an interactive shell. */
  private Optional<String> readScript() {
    if (inlineSql != null && scriptFile != null) {
      throw createUsageError("Specify either -e or -f, not both.");
    }
    if (inlineSql != null || (scriptFile == null && Boolean.getBoolean("sluice.terminal"))) {
      return Optional.ofNullable(inlineSql);
    }
    return Optional.of(
        scriptFile == null
            ? InputFileReader.readText("standard input", streams.input()::readAllBytes)
            : InputFileReader.readText(scriptFile));
  }

  private ParameterException createUsageError(String message) {
    return new ParameterException(command.commandLine(), message);
  }
}
