package dev.sluice.sync;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Writes the SQL that computes a {@link BucketLayout}'s position at the source. */
record PositionSql(SqlDialect dialect, ChecksumSupport support, RemoteTableHandle table) {
  /**
   * Each fetched row is compared with the ranges one by one, so with more of them a scan is faster.
   */
  private static final int MIN_RANGE_LIMIT = 2_000;

  private static final int TABLE_ROWS_PER_RANGE = 10_000;

  /**
   * Returns an integer that depends only on Spark's value of the column, if the source can compute
   * one.
   */
  Optional<String> findCode(String name) {
    ScalarType type = getColumn(name).type();
    String value;
    try {
      value = formatValue(name);
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
    return Optional.ofNullable(
        switch (type.kind()) {
          case BYTE, SHORT, INT, LONG -> value;
          case DECIMAL -> dialect.formatTruncate(value);
          case STRING -> support.formatTextHash(value);
          case BINARY -> support.formatTextHash(support.formatHex(value));
          case DATE, TIMESTAMP, TIMESTAMP_NTZ -> support.formatEpochSeconds(value, type);
          default -> null;
        });
  }

  boolean supportsRanges(String name) {
    return support.supportsBitwiseOperators(getColumn(name).type()) && !getColumn(name).nullable();
  }

  String formatValue(String name) {
    return SqlExpression.createColumn(dialect.quoteIdentifier(name), getColumn(name))
        .toSparkValue()
        .sql();
  }

  String formatBucket(BucketLayout layout) {
    return formatStart(layout, layout.bucketBits());
  }

  String formatCell(BucketLayout layout) {
    String offset =
        "(%s & %s)"
            .formatted(formatPosition(layout), ~BucketLayout.getStartMask(layout.bucketBits()));
    return layout.getCellBits() == 0
        ? offset
        : "(%s >> %s)".formatted(offset, layout.getCellBits());
  }

  /**
   * Returns FROM clauses that together contain each row once, and that divide no bucket. Without an
   * index range each one scans the whole table, but hashes only its own rows.
   *
   * @param boundaries positions in ascending order
   */
  List<String> formatPartitions(BucketLayout layout, LongStream boundaries) {
    long[] starts =
        boundaries
            .map(position -> position & BucketLayout.getStartMask(layout.bucketBits()))
            .distinct()
            .toArray();
    String position =
        !layout.isHashed() && getColumn(layout.columns().get(0)).type().isIntegral()
            ? formatPosition(layout)
            : formatBucket(layout);
    List<String> partitions = new ArrayList<>();
    for (int i = 0; i <= starts.length; i++) {
      StringJoiner rows =
          new StringJoiner(" AND ", table.sql() + " WHERE ", "").setEmptyValue(table.sql());
      if (i > 0) {
        rows.add(position + " >= " + starts[i - 1]);
      }
      if (i < starts.length) {
        rows.add(position + " < " + starts[i]);
      }
      partitions.add(rows.toString());
    }
    return partitions;
  }

  /**
   * Returns a predicate for exactly the rows in {@code changes}. The membership test comes first:
   * if the source chooses to scan the table, it would otherwise compare each row with every index
   * range.
   */
  String formatPredicate(ChangedRanges changes) {
    BucketLayout layout = changes.getLayout();
    StringJoiner membership = new StringJoiner(" OR ", "(", ")").setEmptyValue("(1 = 0)");
    addMembership(membership, formatStart(layout, layout.bucketBits()), changes.streamBuckets());
    addMembership(membership, formatStart(layout, layout.getCellBits()), changes.streamCells());
    return findIndexPredicate(changes)
        .map(ranges -> "(" + membership + " AND " + ranges + ")")
        .orElseGet(membership::toString);
  }

  private Optional<String> findIndexPredicate(ChangedRanges changes) {
    if (changes.getLayout().isHashed() || changes.countRanges() == 0) {
      return Optional.empty();
    }
    String name = changes.getLayout().columns().get(0);
    List<ChangedRanges.Range> allRanges = changes.mergeRanges();
    List<ChangedRanges.Range> ranges =
        allRanges.stream().filter(range -> range.low() < range.high()).toList();
    // An unsigned value from 2^63 on has a negative position.
    boolean mayWrap = !getColumn(name).type().isIntegral() && allRanges.get(0).low() < 0;
    long rangeLimit =
        Math.max(MIN_RANGE_LIMIT, changes.getLayout().plannedRowCount() / TABLE_ROWS_PER_RANGE);
    if (mayWrap || ranges.size() > rangeLimit) {
      return Optional.empty();
    }
    String column = formatValue(name);
    StringJoiner disjuncts = new StringJoiner(" OR ", "(", ")");
    if (ranges.size() < allRanges.size()) {
      disjuncts.add(
          "%s IN (%s)"
              .formatted(
                  column,
                  joinIntegers(
                      allRanges.stream()
                          .filter(range -> range.low() == range.high())
                          .mapToLong(ChangedRanges.Range::low))));
    }
    ranges.forEach(range ->
        disjuncts.add("%s BETWEEN %s AND %s".formatted(column, range.low(), range.high())));
    return Optional.of(disjuncts.toString());
  }

  private void addMembership(StringJoiner disjuncts, String sql, LongStream values) {
    String integers = joinIntegers(values);
    if (!integers.isEmpty()) {
      disjuncts.add(support.formatMembership(sql, integers));
    }
  }

  private static String joinIntegers(LongStream values) {
    return values.mapToObj(Long::toString).collect(Collectors.joining(","));
  }

  private String formatStart(BucketLayout layout, int widthBits) {
    return dialect.formatCast(
        "(%s & %s)".formatted(formatPosition(layout), BucketLayout.getStartMask(widthBits)),
        ScalarType.LONG);
  }

  private String formatPosition(BucketLayout layout) {
    if (!layout.isHashed()) {
      return formatValue(layout.columns().get(0));
    }
    StringJoiner terms = new StringJoiner(" + ").setEmptyValue("0");
    for (int i = 0; i < layout.columns().size(); i++) {
      String remainder =
          "("
              + findCode(layout.columns().get(i)).orElseThrow()
              + " % "
              + BucketLayout.MODULUS
              + ")";
      terms.add(
          "COALESCE(%s, 0) * %s"
              .formatted(
                  dialect.formatCast(remainder, ScalarType.LONG), BucketLayout.MULTIPLIERS.get(i)));
    }
    return "ABS((" + terms + ") % " + BucketLayout.MODULUS + ")";
  }

  private RemoteColumnHandle getColumn(String name) {
    return table.columns().stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .orElseThrow();
  }
}
