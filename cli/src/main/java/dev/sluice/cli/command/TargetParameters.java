package dev.sluice.cli.command;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import picocli.CommandLine.Parameters;

/** The positional arguments that name the tables of a command. */
final class TargetParameters {
  private static final Pattern URI = Pattern.compile("(?s)[A-Za-z][\\w+.-]*+:/.*");
  private static final Pattern DIRECTORY =
      Pattern.compile("(?s)\\.\\.?|(?!delta\\.[`\\[\"])[^`\\[\"]*/.*");

  @Parameters(
      arity = "1..*",
      paramLabel = "TARGET",
      description = "A table, a schema or a catalog; or the directory of one, such as ./sales.")
  private List<String> targets = new ArrayList<>();

  /** Returns the targets as the {@code target} argument of the maintenance procedures. */
  String toProcedureArgument() {
    return targets.stream().map(TargetParameters::toIdentifier).collect(Collectors.joining(", "));
  }

  /** Returns a directory or a URI as {@code delta.`path`}, and any other name unchanged. */
  static String toIdentifier(String target) {
    if (URI.matcher(target).matches()) {
      return "delta." + QuotingUtils.quoteIdentifier(target);
    }
    return DIRECTORY.matcher(target).matches()
        ? "delta."
            + QuotingUtils.quoteIdentifier(Path.of(target).toAbsolutePath().normalize().toString())
        : target;
  }
}
