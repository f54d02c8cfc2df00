package dev.sluice.ir;

import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.Optional;
import java.util.stream.Stream;

/** A unit to which a local timestamp can be truncated, from the longest to the shortest. */
public enum CalendarUnit {
  YEAR(Operator.START_OF_YEAR),
  QUARTER(Operator.START_OF_QUARTER),
  MONTH(Operator.START_OF_MONTH),
  WEEK(Operator.START_OF_WEEK),
  DAY(Operator.START_OF_DAY),
  HOUR(Operator.START_OF_HOUR),
  MINUTE(Operator.START_OF_MINUTE),
  SECOND(Operator.START_OF_SECOND);

  private final Operator truncation;

  CalendarUnit(Operator truncation) {
    this.truncation = truncation;
  }

  public static Optional<CalendarUnit> findByTruncation(Operator op) {
    return Stream.of(values()).filter(unit -> unit.truncation == op).findFirst();
  }

  public Operator getTruncation() {
    return truncation;
  }

  public boolean isLongerThanDay() {
    return compareTo(DAY) < 0;
  }

  /** Returns the start of the unit that contains {@code time}. */
  public LocalDateTime getStart(LocalDateTime time) {
    LocalDateTime midnight = time.truncatedTo(ChronoUnit.DAYS);
    return switch (this) {
      case YEAR -> midnight.withDayOfYear(1);
      case QUARTER -> midnight.with(IsoFields.DAY_OF_QUARTER, 1);
      case MONTH -> midnight.withDayOfMonth(1);
      case WEEK -> midnight.with(DayOfWeek.MONDAY);
      case DAY -> midnight;
      case HOUR -> time.truncatedTo(ChronoUnit.HOURS);
      case MINUTE -> time.truncatedTo(ChronoUnit.MINUTES);
      case SECOND -> time.truncatedTo(ChronoUnit.SECONDS);
    };
  }

  /** Returns the first start of a unit that is after {@code time}. */
  public LocalDateTime getNextStart(LocalDateTime time) {
    LocalDateTime start = getStart(time);
    return switch (this) {
      case YEAR -> start.plusYears(1);
      case QUARTER -> start.plusMonths(3);
      case MONTH -> start.plusMonths(1);
      case WEEK -> start.plusWeeks(1);
      case DAY -> start.plusDays(1);
      case HOUR -> start.plusHours(1);
      case MINUTE -> start.plusMinutes(1);
      case SECOND -> start.plusSeconds(1);
    };
  }

  /** Returns the first start of a unit that is not before {@code time}. */
  public LocalDateTime roundUp(LocalDateTime time) {
    return getNextStart(time.minusNanos(1));
  }
}
