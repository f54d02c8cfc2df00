package dev.sluice.bench;

import dev.sluice.bench.Workload.Query;
import dev.sluice.bench.engine.QueryRequest;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Parses a script in which each statement follows a line {@code -- NAME}, and ends a line with ";".
 */
final class NamedQueries {
  private static final Pattern NAMED_QUERY =
      Pattern.compile("(?ms)^\\uFEFF?-- (\\S+)\\h*$(.*?);\\h*$");

  private NamedQueries() {}

  static List<Query> parseScript(String script) {
    return NAMED_QUERY
        .matcher(script)
        .results()
        .map(match -> new Query(match.group(1), QueryRequest.collect(match.group(2).strip())))
        .toList();
  }
}
