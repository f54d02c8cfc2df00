package dev.sluice.differential;

import java.util.List;

/** Boundary values for the arguments of {@link ExtraTemplates#FUNCTIONS}. */
final class FunctionArguments {
  /** Instants in UTC and local times, at and before the transitions of the tested zones. */
  static final List<String> TRANSITION_TIMESTAMPS =
      List.of(
          // New York
          "2024-03-10 07:00:00",
          "2024-03-03 07:30:00",
          "2024-11-03 01:30:00",
          "2024-10-27 05:30:00",
          // Berlin
          "2024-10-27 01:00:00",
          "2024-10-27 00:59:59.999999",
          "2024-10-27 02:30:00",
          // St. John's
          "2024-03-10 05:30:00",
          "2024-11-03 04:30:00",
          "2006-10-29 02:45:00",
          // Santiago
          "2024-04-07 03:00:00",
          "2024-04-06 23:30:00",
          "2024-09-08 04:00:00",
          "2024-09-08 00:30:00",
          // Lord Howe
          "2024-04-06 15:00:00",
          "2024-04-07 01:45:00",
          "2024-10-05 15:30:00",
          "2024-10-06 02:15:00");

  /** Most are integers, so that a cast in ANSI mode often succeeds on the rows that it reads. */
  static final List<String> NUMERIC_TEXTS =
      List.of(
          "0",
          "1",
          "2",
          "7",
          "-1",
          "42",
          "200",
          "901",
          "007",
          "+3",
          " 7 ",
          "2\t",
          "65536",
          "2147483647",
          "-2147483648",
          "9007199254740993",
          "2.5",
          "-0.05",
          "1e2",
          "3.",
          "",
          "n/a");

  /** In the format in which PostgreSQL prints jsonb. */
  static final List<String> JSON_DOCUMENTS =
      List.of(
          "{}",
          "[1, null]",
          "\"a\"",
          "{\"a\": \"a\", \"n\": 1}",
          "{\"a\": \"A\", \"n\": 2.50}",
          "{\"a\": \"ab\", \"n\": \"7\"}",
          "{\"a\": null, \"n\": true}",
          "{\"a\": \"a\\tb\", \"n\": 12345678.5}",
          "{\"a\": \"é😀\", \"n\": -0.00001}",
          "{\"a\": 10, \"n\": 2147483648}",
          "{\"a\": {\"b\": \"a\", \"aa\": 1.0}, \"n\": 200}",
          "{\"a\": [\"b\", {\"b\": 9}], \"n\": 0}",
          "{\"a\": [null], \"n\": []}");

  static final List<String> STRING_ARRAYS =
      List.of(
          "{}=>array()",
          "{a}=>array('a')",
          "{A,b}=>array('A', 'b')",
          "{ab,NULL,a}=>array('ab', NULL, 'a')",
          "[0:1]={\"a \",k}=>array('a ', 'k')",
          "{é,\"\"}=>array('é', '')");

  private FunctionArguments() {}
}
