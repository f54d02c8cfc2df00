package dev.sluice.differential;

/** The generated tables of one seed, and the sequence of queries on them. */
interface ComparedSource extends AutoCloseable {
  /**
   * Generates the next query and its other settings, and compares its results in {@code timeZone}.
   */
  QueryComparison compareNextQuery(String timeZone);

  /** Returns the definitions of the tables, for the report of a difference. */
  String describeTables();

  @Override
  void close();
}
