package dev.sluice.diagnostics.explain;

import dev.sluice.common.units.ByteSize;
import dev.sluice.diagnostics.RemoteStatement;
import dev.sluice.diagnostics.StatementProfile;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;
import java.util.function.BinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;

/** Formats the summary of EXPLAIN ANALYZE, in at most 30 lines of 120 characters. */
final class SummaryFormatter {
  private static final int MAX_LINES = 30;
  private static final int MAX_WIDTH = 120;
  private static final int MAX_STEPS = 12;
  private static final int MAX_FALLBACKS = 2;
  private static final List<String> HEADINGS =
      List.of("Step", "Time", "Rows", "Bytes", "Files read", "Source");

  private SummaryFormatter() {}

  /** {@code outcome} contains the lines that describe the result, or what was written. */
  static String formatSummary(
      long elapsedMillis,
      long planningMillis,
      List<String> outcome,
      List<RemoteStatement> remoteStatements,
      PlanMetrics plans,
      NotPushedFormatter notPushedFormatter) {
    List<Step> steps =
        Stream.concat(
                remoteStatements.stream().map(SummaryFormatter::toStep), plans.getSteps().stream())
            .sorted(Comparator.comparingLong(step -> -step.elapsedNanos().orElse(0)))
            .toList();
    List<String> lines = new ArrayList<>();
    lines.add("== Summary ==");
    lines.add(
        "Total time: %s ms, of which planning %s ms"
            .formatted(formatNumber(elapsedMillis), formatNumber(planningMillis)));
    lines.addAll(outcome);
    lines.addAll(formatPruning(steps));
    lines.addAll(formatSteps(steps));
    lines.addAll(formatFallbacks(plans.getFallbacks()));

    List<NotPushedFormatter.Entry> remote =
        notPushedFormatter.describeNotes(plans.getRemoteNotes());
    List<NotPushedFormatter.Entry> engine =
        notPushedFormatter.describeNotes(plans.getNativeNotes());
    int freeLineCount = MAX_LINES - lines.size();
    int reservedLineCount =
        engine.isEmpty() ? 0 : Math.min(freeLineCount / 2, 1 + 2 * engine.size());
    lines.addAll(
        formatNotPushed("Not pushed to a source:", remote, freeLineCount - reservedLineCount));
    lines.addAll(formatNotPushed("Not in the native engine:", engine, MAX_LINES - lines.size()));
    return lines.stream()
        .map(line ->
            StringUtils.abbreviate(line.replaceAll("\\s*\\R\\s*|\\p{Cntrl}", " "), MAX_WIDTH))
        .collect(Collectors.joining("\n"));
  }

  static String formatResult(long rowCount) {
    return "Result: " + formatCount(rowCount, "row");
  }

  static String formatWrites(
      StatementProfile.WrittenFiles files, List<RemoteStatement> remoteStatements) {
    List<String> targets = new ArrayList<>();
    for (RemoteStatement statement : remoteStatements) {
      if (statement.isWrite()) {
        targets.add(
            formatCount(statement.metrics().rowCount(), "row") + " to " + statement.connection());
      }
    }
    if (files.fileCount() > 0) {
      targets.add(
          "%s in %s (%s)"
              .formatted(
                  formatCount(files.rowCount(), "row"),
                  formatCount(files.fileCount(), "file"),
                  ByteSize.format(files.byteCount())));
    }
    return "Written: " + (targets.isEmpty() ? "no data files" : String.join(", ", targets));
  }

  static String formatNumber(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  private static String formatCount(long count, String unit) {
    return formatNumber(count) + " " + unit + (count == 1 ? "" : "s");
  }

  private static Step toStep(RemoteStatement statement) {
    RemoteStatement.Metrics metrics = statement.metrics();
    return new Step(
        "Remote",
        OptionalLong.of(metrics.elapsedNanos()),
        metrics.rowCount(),
        metrics.byteCount(),
        OptionalLong.empty(),
        OptionalLong.empty(),
        statement.connection()
            + ": "
            + statement.description()
            + (metrics.statementCount() > 1
                ? " in " + metrics.statementCount() + " statements"
                : ""));
  }

  /** A MERGE scans its target twice, so each source counts with the scan that read the most. */
  private static List<String> formatPruning(List<Step> steps) {
    Collection<Step> largestScans =
        steps.stream()
            .filter(step -> step.totalFileCount().orElse(0) > 0)
            .collect(
                Collectors.toMap(
                    Step::source,
                    step -> step,
                    BinaryOperator.minBy(Comparator.comparingLong(Step::getPrunedFileCount))))
            .values();
    return largestScans.isEmpty()
        ? List.of()
        : List.of(
            "Pruned: %s of %s"
                .formatted(
                    formatNumber(largestScans.stream().mapToLong(Step::getPrunedFileCount).sum()),
                    formatCount(
                        largestScans.stream()
                            .mapToLong(step -> step.totalFileCount().orElse(0))
                            .sum(),
                        "file")));
  }

  private static List<String> formatSteps(List<Step> steps) {
    if (steps.isEmpty()) {
      return List.of();
    }
    List<List<String>> rows = new ArrayList<>(List.of(HEADINGS));
    int listedCount = steps.size() <= MAX_STEPS ? steps.size() : MAX_STEPS - 1;
    steps.subList(0, listedCount).forEach(step -> rows.add(formatCells(step)));
    if (listedCount < steps.size()) {
      rows.add(formatCells(sumSteps(steps.subList(listedCount, steps.size()))));
    }
    int[] widths =
        IntStream.range(0, HEADINGS.size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    boolean readsFiles = steps.stream().anyMatch(step -> step.readFileCount().isPresent());
    return rows.stream()
        .map(row ->
            StringUtils.rightPad(row.get(0), widths[0])
                + IntStream.range(1, readsFiles ? 5 : 4)
                    .mapToObj(column -> StringUtils.leftPad(row.get(column), widths[column] + 2))
                    .collect(Collectors.joining())
                + "  "
                + row.get(5))
        .toList();
  }

  private static Step sumSteps(List<Step> steps) {
    return new Step(
        "Other",
        OptionalLong.of(steps.stream().mapToLong(step -> step.elapsedNanos().orElse(0)).sum()),
        steps.stream().mapToLong(Step::rowCount).sum(),
        steps.stream().mapToLong(Step::byteCount).sum(),
        OptionalLong.empty(),
        OptionalLong.empty(),
        steps.size() + " more steps");
  }

  private static List<String> formatCells(Step step) {
    String time =
        step.elapsedNanos().isEmpty()
            ? "-"
            : formatNumber(TimeUnit.NANOSECONDS.toMillis(step.elapsedNanos().getAsLong())) + " ms";
    String files =
        Stream.of(step.readFileCount(), step.totalFileCount())
            .flatMapToLong(OptionalLong::stream)
            .mapToObj(SummaryFormatter::formatNumber)
            .collect(Collectors.joining(" of "));
    return List.of(
        step.kind(),
        time,
        formatNumber(step.rowCount()),
        ByteSize.format(step.byteCount()),
        files,
        step.source());
  }

  private static List<String> formatFallbacks(List<String> fallbacks) {
    if (fallbacks.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>();
    lines.add("Spark computed " + formatCount(fallbacks.size(), "native fragment") + " instead:");
    fallbacks.stream().distinct().limit(MAX_FALLBACKS).forEach(line -> lines.add("  " + line));
    return List.copyOf(lines);
  }

  private static List<String> formatNotPushed(
      String heading, List<NotPushedFormatter.Entry> entries, int maxLines) {
    if (entries.isEmpty()) {
      return List.of();
    }
    List<String> lines = new ArrayList<>(List.of(heading));
    for (int i = 0; i < entries.size(); i++) {
      NotPushedFormatter.Entry entry = entries.get(i);
      String line = "  " + entry.subject() + ": " + entry.reason();
      List<String> entryLines =
          line.length() <= MAX_WIDTH
              ? List.of(line)
              : List.of("  " + entry.subject() + ":", "      " + entry.reason());
      boolean isLast = i == entries.size() - 1;
      if (lines.size() + entryLines.size() + (isLast ? 0 : 1) > maxLines) {
        lines.add("  ... and " + (entries.size() - i) + " more");
        break;
      }
      lines.addAll(entryLines);
    }
    return List.copyOf(lines);
  }
}
