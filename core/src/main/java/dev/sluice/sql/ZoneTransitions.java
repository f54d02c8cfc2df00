package dev.sluice.sql;

import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.Month;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.time.zone.ZoneOffsetTransitionRule;
import java.time.zone.ZoneRules;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The offset changes of a time zone in the JVM's database. A source's database may be another
 * version, so pushed SQL embeds these. After the last listed change, annual rules may apply
 * forever.
 */
public final class ZoneTransitions {
  /** Dates have the same weekdays every 28 years, until a century omits its leap day. */
  public static final int CYCLE_YEARS = 28;

  private static final int FIRST_CYCLE_YEAR = 2001;
  private static final int LAST_CYCLE_YEAR = 2100 - CYCLE_YEARS;

  private ZoneTransitions() {}

  /** Returns the transitions in order, up to the end of the first cycle of the annual rules. */
  public static List<ZoneOffsetTransition> findTransitions(ZoneId zone) {
    ZoneRules rules = zone.getRules();
    List<ZoneOffsetTransition> transitions = new ArrayList<>(rules.getTransitions());
    findCycleStart(zone)
        .ifPresent(cycleStart -> {
          Instant end = cycleStart.plusYears(CYCLE_YEARS).toInstant(ZoneOffset.UTC);
          ZoneOffsetTransition transition =
              rules.nextTransition(transitions.get(transitions.size() - 1).getInstant());
          while (transition.getInstant().isBefore(end)) {
            transitions.add(transition);
            transition = rules.nextTransition(transition.getInstant());
          }
        });
    return transitions;
  }

  /** Returns the start of 28 years in which only annual rules apply, if the zone has such rules. */
  public static Optional<LocalDateTime> findCycleStart(ZoneId zone) {
    ZoneRules rules = zone.getRules();
    if (rules.getTransitionRules().isEmpty()) {
      return Optional.empty();
    }
    List<ZoneOffsetTransition> listed = rules.getTransitions();
    int year =
        Math.max(FIRST_CYCLE_YEAR, listed.get(listed.size() - 1).getDateTimeAfter().getYear() + 2);
    UnsupportedPushdownException.throwUnless(
        year <= LAST_CYCLE_YEAR
            && rules.getTransitionRules().stream()
                .allMatch(ZoneTransitions::isIndependentOfLeapDay),
        "the future offsets of the time zone "
            + zone
            + " do not repeat every "
            + CYCLE_YEARS
            + " years");
    return Optional.of(LocalDateTime.of(year, 1, 1, 0, 0));
  }

  /**
   * Returns whether {@code instant} is within a transition's change of offset from the transition.
   */
  public static boolean isNearTransition(ZoneId zone, Instant instant) {
    ZoneRules rules = zone.getRules();
    return Stream.of(rules.previousTransition(instant.plusNanos(1)), rules.nextTransition(instant))
        .filter(Objects::nonNull)
        .anyMatch(transition ->
            Duration.between(transition.getInstant(), instant)
                    .abs()
                    .compareTo(transition.getDuration().abs())
                <= 0);
  }

  /** The cycles of two centuries are aligned from March on. */
  private static boolean isIndependentOfLeapDay(ZoneOffsetTransitionRule rule) {
    return rule.getMonth() == Month.MARCH
        ? rule.getDayOfMonthIndicator() < 0 || rule.getDayOfMonthIndicator() > 7
        : rule.getMonth().compareTo(Month.MARCH) > 0 && rule.getMonth() != Month.DECEMBER;
  }
}
