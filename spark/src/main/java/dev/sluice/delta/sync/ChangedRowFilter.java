package dev.sluice.delta.sync;

import dev.sluice.connector.ChecksumSupport;
import dev.sluice.delta.skipping.FilePruningConf;
import dev.sluice.delta.stats.ColumnStatsReader;
import dev.sluice.domain.DomainValue;
import dev.sluice.domain.ValueRange;
import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.ScalarType;
import dev.sluice.shim.CaseClassCopier;
import dev.sluice.sync.BucketLayout;
import dev.sluice.sync.ChangedRanges;
import java.io.Serializable;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.objects.Invoke;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.ObjectType;
import org.apache.spark.sql.types.StructType;

/** Tests in Spark whether a row is in {@link ChangedRanges}. It is public for generated code. */
public final class ChangedRowFilter implements Serializable {
  private static final long serialVersionUID = 1L;
  private static final long MICROS_PER_SECOND = 1_000_000;
  private static final long SECONDS_PER_DAY = 86_400;
  private static final BigInteger MODULUS = BigInteger.valueOf(BucketLayout.MODULUS);

  private final ChangedRanges ranges;
  private final ChecksumSupport.TextHash textHash;
  private final int[] columnIndexes;
  private final ScalarType[] types;

  ChangedRowFilter(ChangedRanges ranges, ChecksumSupport.TextHash textHash, StructType schema) {
    this.ranges = ranges;
    this.textHash = textHash;
    this.columnIndexes =
        ranges.getLayout().columns().stream().mapToInt(schema::fieldIndex).toArray();
    this.types =
        Arrays.stream(columnIndexes)
            .mapToObj(index -> SparkTypes.fromSpark(schema.apply(index).dataType()).orElseThrow())
            .toArray(ScalarType[]::new);
  }

  /** Returns the predicate for {@code rows}, whose first columns are the source's. */
  Column createPredicate(Dataset<Row> rows) {
    // Every row of the target is tested, and a struct would allocate objects for each.
    if (!ranges.getLayout().isHashed() && types[0].isIntegral()) {
      Expression key = rows.queryExecution().analyzed().output().apply(columnIndexes[0]);
      return functions.coalesce(
          createCall(
              ranges,
              "containsPosition",
              CatalystUtils.createCast(key, DataTypes.LongType, "ANSI")),
          functions.lit(false));
    }
    return createCall(
        this,
        "containsRow",
        RowComparison.createStruct(rows, Arrays.stream(columnIndexes).boxed().toList()));
  }

  private static Column createCall(Object target, String methodName, Expression argument) {
    return ExpressionUtils.column(
        CaseClassCopier.create(
            Invoke.class,
            Map.of(
                "targetObject",
                new Literal(target, new ObjectType(target.getClass())),
                "functionName",
                methodName,
                "dataType",
                DataTypes.BooleanType,
                "arguments",
                ScalaConverters.toScalaSeq(List.of(argument)),
                "returnNullable",
                false)));
  }

  /** Returns the {@code files} whose statistics do not exclude a row in the ranges. */
  List<AddFile> selectFiles(Metadata metadata, List<AddFile> files) {
    BucketLayout layout = ranges.getLayout();
    Optional<ColumnStatsReader> reader =
        layout.isHashed() || !FilePruningConf.trustsStatistics(metadata)
            ? Optional.empty()
            : ColumnStatsReader.find(metadata, layout.columns());
    return files.stream()
        .filter(file -> {
          ValueRange range =
              reader.map(column -> column.readStats(file).range()).orElse(ValueRange.ALL);
          OptionalLong low = toPosition(range.low());
          OptionalLong high = toPosition(range.high());
          return (low.isPresent() && high.isPresent())
              ? ranges.overlapsRange(low.getAsLong(), high.getAsLong())
              : ranges.countRanges() > 0;
        })
        .toList();
  }

  private static OptionalLong toPosition(DomainValue bound) {
    if (bound instanceof DomainValue.DecimalValue decimal) {
      BigInteger integer = decimal.value().toBigInteger();
      return integer.bitLength() < Long.SIZE
          ? OptionalLong.of(integer.longValue())
          : OptionalLong.empty();
    }
    return bound instanceof DomainValue.LongValue integer
        ? OptionalLong.of(integer.value())
        : OptionalLong.empty();
  }

  /** {@code row} has the layout's columns. */
  public boolean containsRow(InternalRow row) {
    if (!ranges.getLayout().isHashed()) {
      return ranges.containsPosition(getInteger(row, 0).longValue());
    }
    long termSum = 0;
    for (int i = 0; i < types.length; i++) {
      termSum += row.isNullAt(i) ? 0 : BucketLayout.computeTerm(i, getCode(row, i));
    }
    return ranges.containsPosition(BucketLayout.computeHashedPosition(termSum));
  }

  /** Returns the integer that the source computes for the same value. */
  private long getCode(InternalRow row, int index) {
    return switch (types[index].kind()) {
      case BYTE -> row.getByte(index);
      case SHORT -> row.getShort(index);
      case INT -> row.getInt(index);
      case LONG -> row.getLong(index);
      case DECIMAL -> getInteger(row, index).remainder(MODULUS).longValue();
      case STRING -> textHash.hashText(row.getUTF8String(index).getBytes());
      case BINARY ->
          textHash.hashText(
              HexFormat.of().formatHex(row.getBinary(index)).getBytes(StandardCharsets.US_ASCII));
      case DATE -> row.getInt(index) * SECONDS_PER_DAY;
      case TIMESTAMP, TIMESTAMP_NTZ -> Math.floorDiv(row.getLong(index), MICROS_PER_SECOND);
      default ->
          throw new IllegalStateException(
              "A bucket layout cannot have a column of type " + types[index]);
    };
  }

  private BigInteger getInteger(InternalRow row, int index) {
    return row.getDecimal(index, types[index].precision(), types[index].scale()).toJavaBigInteger();
  }

  @Override
  public String toString() {
    return ranges.toString();
  }
}
