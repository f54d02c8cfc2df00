package dev.sluice.differential;

import java.util.List;
import java.util.Random;

/**
 * The session time zones of generated queries. The property {@code sluice.zones} restricts them to
 * those with daylight saving time, if it is {@code dst}, or else to a comma-separated list.
 */
final class SessionTimeZones {
  static final String SELECTION = System.getProperty("sluice.zones", "all");

  private static final List<String> DAYLIGHT_SAVING_ZONES =
      List.of(
          "America/New_York",
          "Europe/Berlin",
          // The offsets are -03:30 and -02:30.
          "America/St_Johns",
          // Southern hemisphere. The transitions are at midnight, so some days start at 01:00.
          "America/Santiago",
          // Southern hemisphere. The transitions are 30 minutes long.
          "Australia/Lord_Howe");

  private static final List<String> FIXED_ZONES = List.of("UTC", "UTC", "UTC", "+05:45", "-08:00");

  private SessionTimeZones() {}

  static String chooseZone(Random random) {
    List<String> zones =
        switch (SELECTION) {
          case "all" -> random.nextBoolean() ? DAYLIGHT_SAVING_ZONES : FIXED_ZONES;
          case "dst" -> DAYLIGHT_SAVING_ZONES;
          default -> List.of(SELECTION.split(","));
        };
    return zones.get(random.nextInt(zones.size()));
  }
}
