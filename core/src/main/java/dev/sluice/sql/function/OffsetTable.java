package dev.sluice.sql.function;

import dev.sluice.sql.ZoneTransitions;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * An offset in seconds as a step function of a timestamp, which a source evaluates by binary
 * search.
 *
 * @param startSeconds the epoch second at which each offset except the first starts to apply
 * @param cycleStart the start of the 28 years that later timestamps repeat, if they have steps
 */
public record OffsetTable(
    List<Long> startSeconds, List<Integer> offsets, Optional<LocalDateTime> cycleStart) {
  private static final long SECONDS_PER_DAY = 86_400;
  private static final long CYCLE_SECONDS = 10_227 * SECONDS_PER_DAY;
  private static final long CENTURY_SECONDS = 36_524 * SECONDS_PER_DAY;
  private static final long FOUR_CENTURIES_SECONDS = 146_097 * SECONDS_PER_DAY;

  /** Across a century's missing leap day, dates have the same weekdays after 96 years. */
  private static final long CENTURY_SHIFT_SECONDS = 35_063 * SECONDS_PER_DAY;

  private static final long CENTURY_START_SECOND = toSecond(LocalDateTime.of(2000, 3, 1, 0, 0));

  /**
   * Tabulates {@code offsetFunction}. An instant is represented by its local time in UTC.
   *
   * @param stepFinder returns a superset of the timestamps at which a transition changes the offset
   */
  static OffsetTable create(
      ZoneId zone,
      Function<ZoneOffsetTransition, Stream<LocalDateTime>> stepFinder,
      ToIntFunction<LocalDateTime> offsetFunction) {
    List<LocalDateTime> steps =
        ZoneTransitions.findTransitions(zone).stream().flatMap(stepFinder).sorted().toList();
    LocalDateTime firstTime =
        steps.isEmpty() ? LocalDate.EPOCH.atStartOfDay() : steps.get(0).minusDays(1);
    List<Long> startSeconds = new ArrayList<>();
    List<Integer> offsets = new ArrayList<>(List.of(offsetFunction.applyAsInt(firstTime)));
    for (LocalDateTime step : steps) {
      int offset = offsetFunction.applyAsInt(step);
      if (offset != offsets.get(offsets.size() - 1)) {
        startSeconds.add(toSecond(step));
        offsets.add(offset);
      }
    }
    long lastStart =
        startSeconds.isEmpty() ? Long.MIN_VALUE : startSeconds.get(startSeconds.size() - 1);
    return new OffsetTable(
        startSeconds,
        offsets,
        ZoneTransitions.findCycleStart(zone).filter(start -> toSecond(start) < lastStart));
  }

  public boolean isConstant() {
    return startSeconds.isEmpty();
  }

  /** Returns the timestamp from which on a key must be reduced by {@link #formatReducedKey}. */
  public Optional<LocalDateTime> findEnd() {
    return cycleStart.map(start -> start.plusYears(ZoneTransitions.CYCLE_YEARS));
  }

  /**
   * Returns the epoch second in the table that has the same date, weekday and time as the later
   * integer {@code epochSecond}.
   *
   * @param division the source's operator for integer division
   */
  public String formatReducedKey(String epochSecond, String division) {
    long start = toSecond(cycleStart.orElseThrow());
    String remainder =
        "(%s - %s) %% %s".formatted(epochSecond, CENTURY_START_SECOND, FOUR_CENTURIES_SECONDS);
    return "(%1$s - %1$s %2$s %3$s * %4$s + %5$s) %% %6$s + %7$s"
        .formatted(
            remainder,
            division,
            CENTURY_SECONDS,
            CENTURY_SHIFT_SECONDS,
            Math.floorMod(CENTURY_START_SECOND - start, CYCLE_SECONDS),
            CYCLE_SECONDS,
            start);
  }

  public String formatOffsets() {
    return offsets.stream().map(String::valueOf).collect(Collectors.joining(","));
  }

  public static long toSecond(LocalDateTime time) {
    return time.toEpochSecond(ZoneOffset.UTC);
  }
}
