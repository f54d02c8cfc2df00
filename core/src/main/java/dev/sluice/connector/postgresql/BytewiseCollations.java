package dev.sluice.connector.postgresql;

/** Catalog predicates for the collations that sort UTF-8 text by code point, as Spark does. */
final class BytewiseCollations {
  /** The fixed identifier of pg_catalog."C". */
  static final long C_COLLATION_ID = 950;

  /** A predicate on pg_collation {@code c}. The builtin provider compares bytes in each locale. */
  static final String COLLATION_PREDICATE =
      "(c.collprovider = 'b' OR (c.collprovider = 'c' AND c.collcollate IN ('C', 'POSIX')))";

  /**
   * A predicate on pg_database {@code d}, whose locale provider is a column only from version 15
   * on. Before glibc 2.35, C.UTF-8 misplaces whole ranges of code points, and the server records no
   * version for it. So its order is checked at every 97th code point, skipping the surrogates.
   */
  static final String DATABASE_PREDICATE =
      """
      CASE coalesce(to_jsonb(d) ->> 'datlocprovider', 'c') WHEN 'b' THEN true WHEN 'c' THEN
        CASE WHEN datcollate ~* '^C[.]utf-?8$' AND getdatabaseencoding() = 'UTF8' THEN
          (SELECT bool_and(chr(n + 2048 * (n >= 55296)::int) < chr(n + 97 + 2048 * (n + 97 >= 55296)::int))
           FROM generate_series(1, 1111966, 97) n)
        ELSE datcollate IN ('C', 'POSIX') END
      ELSE false END\
      """;

  private BytewiseCollations() {}
}
