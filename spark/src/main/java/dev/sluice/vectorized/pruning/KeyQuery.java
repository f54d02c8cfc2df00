package dev.sluice.vectorized.pruning;

import dev.sluice.domain.Domain;
import dev.sluice.domain.DomainBuilder;
import dev.sluice.domain.DomainValue;
import dev.sluice.domain.FileColumnStats;
import dev.sluice.domain.ValueRange;
import dev.sluice.dynamicfilter.FilterColumn;
import dev.sluice.dynamicfilter.RangeExpressions;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Relation;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlLiterals;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * The query for the domain of a creation side's keys. The engine merges keys that are closer than
 * the narrowest file's range, which returns few rows and keeps no further file: a file that fits
 * between two merged keys would be narrower still.
 *
 * @param relation the result of {@link JoinKeys#projectBounds}
 * @param bucketSql the expression by which keys are merged
 */
record KeyQuery(JoinKeys keys, Relation relation, String bucketSql) {
  static final int MAX_ROW_COUNT = 100_000;
  private static final int MAX_BUCKET_COUNT = 16_384;

  /**
   * Returns the query for a column whose files have the statistics {@code fileStats}.
   *
   * @param inputRowCount the number of rows that the creation side reads
   */
  static KeyQuery create(
      JoinKeys keys,
      Relation relation,
      long inputRowCount,
      ScalarType columnType,
      List<FileColumnStats> fileStats) {
    ScalarType keyType = relation.fields().get(0).type();
    List<ValueRange> ranges =
        fileStats.stream().filter(FileColumnStats::isBounded).map(FileColumnStats::range).toList();
    return new KeyQuery(
        keys,
        relation,
        keyType.hasKind(ScalarType.Kind.STRING)
            ? writePrefixBucket(ranges)
            : writeNumericBucket(keyType, columnType, getBucketWidth(ranges, inputRowCount)));
  }

  /** Returns the statement whose rows are the bounds and the size of each group of keys. */
  String writeSql(String creationSideSql) {
    return "SELECT min(low), max(high), count(*) FROM (%s) bounds(low, high) GROUP BY %s LIMIT %s"
        .formatted(creationSideSql, bucketSql, MAX_ROW_COUNT + 1);
  }

  /** Both bounds of a file between two keys would have the prefix that those keys share. */
  private static String writePrefixBucket(List<ValueRange> ranges) {
    int sharedLength = 0;
    for (ValueRange range : ranges) {
      byte[] low = ((DomainValue.StringValue) range.low()).bytes();
      int mismatchIndex = Arrays.mismatch(low, ((DomainValue.StringValue) range.high()).bytes());
      sharedLength = Math.max(sharedLength, mismatchIndex < 0 ? low.length : mismatchIndex);
    }
    return "left(low, " + (sharedLength + 1) + ")";
  }

  private static double getBucketWidth(List<ValueRange> ranges, long inputRowCount) {
    double minFileWidth = ranges.stream().mapToDouble(ValueRange::estimateWidth).min().orElse(0);
    double totalWidth =
        ranges.stream().reduce(ValueRange::span).map(ValueRange::estimateWidth).orElse(0.0);
    return inputRowCount <= MAX_ROW_COUNT
        ? minFileWidth
        : Math.max(minFileWidth, totalWidth / Math.max(MAX_BUCKET_COUNT, ranges.size()));
  }

  /** The domain is a superset of the keys for any grouping, so rounding is harmless. */
  private static String writeNumericBucket(
      ScalarType keyType, ScalarType columnType, double width) {
    String number;
    if (keyType.isExactNumber() || keyType.isFloatingPoint()) {
      number = "low";
    } else if (keyType.isTemporal() && keyType.equals(columnType)) {
      number = keyType.isTimestamp() ? "epoch_us(low)" : "low - DATE '1970-01-01'";
    } else {
      return "low";
    }
    return width > (keyType.isIntegral() || keyType.isTemporal() ? 1 : 0) && Double.isFinite(width)
        ? "floor(CAST(%s AS DOUBLE) / %s)".formatted(number, SqlLiterals.formatScientific(width))
        : "low";
  }

  /** Returns the number of the creation side's rows that the query's {@code rows} summarize. */
  static long countKeys(List<InternalRow> rows) {
    return rows.stream().mapToLong(row -> row.getLong(2)).sum();
  }

  StructType getSchema() {
    return new StructType()
        .add("low", SparkTypes.toSpark(relation.fields().get(0).type()))
        .add("high", SparkTypes.toSpark(relation.fields().get(1).type()))
        .add("count", DataTypes.LongType);
  }

  /** Converts the query's {@code rows} to values of {@code columnType}. */
  Domain createDomain(List<InternalRow> rows, ScalarType columnType) {
    FilterColumn column =
        FilterColumn.of(CatalystUtils.createAttribute("column", SparkTypes.toSpark(columnType)))
            .orElseThrow();
    StructType schema = getSchema();
    Expression low = new BoundReference(0, schema.fields()[0].dataType(), true);
    Expression high = new BoundReference(1, schema.fields()[1].dataType(), true);
    RangeExpressions.RangeEvaluator pointEvaluator =
        RangeExpressions.equalTo(low, keys.nullSafe()).bind(List.of(), column);
    RangeExpressions.RangeEvaluator rangeEvaluator =
        new RangeExpressions(
                keys.lower() == null ? null : low, keys.upper() == null ? null : high, false)
            .bind(List.of(), column);
    boolean isEquality = keys.isEquality();
    DomainBuilder builder = new DomainBuilder();
    for (InternalRow row : rows) {
      // A key that overflows the column's type matches nothing, but a bound would be unbounded.
      boolean isPoint = isEquality && Objects.equals(low.eval(row), high.eval(row));
      (isPoint ? pointEvaluator : rangeEvaluator).addTo(builder, row);
    }
    return builder.build();
  }
}
