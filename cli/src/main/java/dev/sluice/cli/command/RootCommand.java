package dev.sluice.cli.command;

import dev.sluice.cli.output.StandardStreams;
import dev.sluice.cli.script.ErrorFormatter;
import dev.sluice.cli.session.InputFileException;
import dev.sluice.common.redact.CredentialScrubber;
import java.io.PrintWriter;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;

/** The {@code sluice} command: dispatches to a subcommand, and reports its errors. */
@Command(
    name = "sluice",
    description = "Queries operational databases beside Delta tables, on an embedded Spark.",
    mixinStandardHelpOptions = true,
    scope = ScopeType.INHERIT)
public final class RootCommand {
  private RootCommand() {}

  /** Runs the subcommand that {@code arguments} name, and returns the exit status. */
  public static int execute(StandardStreams streams, String... arguments) {
    return createCommandLine(streams, CredentialScrubber.ofArguments(arguments)).execute(arguments);
  }

  /** Instantiates every subcommand, so no constructor may initialize Spark. */
  static CommandLine createCommandLine(StandardStreams streams, CredentialScrubber scrubber) {
    CommandLine commandLine =
        new CommandLine(new RootCommand())
            .addSubcommand(new DemoCommand(streams))
            .addSubcommand(new SqlCommand(streams, scrubber))
            .addSubcommand(new ServeCommand(streams, scrubber))
            .addSubcommand(new SyncCommand(streams, scrubber))
            .addSubcommand(new DiffCommand(streams))
            .addSubcommand(new HealthCommand(streams))
            .addSubcommand(new MaintainCommand(streams))
            .addSubcommand(new CheckCommand(streams))
            .addSubcommand(new HelpCommand())
            .setExpandAtFiles(false)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setOut(new PrintWriter(streams.results(), true))
            .setErr(streams.messages())
            .setParameterExceptionHandler(
                (e, originalArguments) -> reportUsageError(e, streams, scrubber))
            .setExecutionExceptionHandler(
                (e, command, parseResult) -> reportFailure(e, command, streams, scrubber));
    commandLine
        .getCommandSpec()
        .version("Sluice " + RootCommand.class.getPackage().getImplementationVersion());
    return commandLine;
  }

  private static int reportFailure(
      Exception failure,
      CommandLine command,
      StandardStreams streams,
      CredentialScrubber argumentScrubber) {
    if (failure instanceof InputFileException) {
      streams
          .messages()
          .println("Error: " + argumentScrubber.scrub(String.valueOf(failure.getMessage())));
      return ExitCode.USAGE;
    }
    CredentialScrubber scrubber = argumentScrubber;
    for (Object mixin : command.getMixins().values()) {
      if (mixin instanceof SettingsOptions options) {
        scrubber = scrubber.withSettings(options.getLoadedSettings());
      }
    }
    streams.messages().println("Error: " + ErrorFormatter.format(failure, scrubber));
    return ExitCode.SOFTWARE;
  }

  private static int reportUsageError(
      ParameterException e, StandardStreams streams, CredentialScrubber scrubber) {
    String message = scrubber.scrub(String.valueOf(e.getMessage()));
    streams.messages().println("Error: " + message.replaceFirst("^Error: ", ""));
    streams.messages().print(e.getCommandLine().getUsageMessage());
    streams.messages().flush();
    return ExitCode.USAGE;
  }
}
