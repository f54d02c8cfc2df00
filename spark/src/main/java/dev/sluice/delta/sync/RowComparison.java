package dev.sluice.delta.sync;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.ToUnsafeBytes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.CreateNamedStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.QueryExecution;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.storage.StorageLevel;
import scala.Option;

/**
 * The stored differences between source rows and target rows. Until it is written, a row has the
 * columns c0, c1 and so on, so that no name of the user's needs quoting or conflicts with another.
 */
final class RowComparison implements AutoCloseable {
  private static final String KEY_HASH = "key_hash";
  private static final long PARTITION_BYTES = 128L << 20;
  private static final long MIN_PARTITION_BYTES = 2L << 20;
  private static final int MAX_PARTITIONS = 10_000;

  private final SparkSession session;
  private final RowMatcher.Settings settings;
  private final RDD<InternalRow> changes;
  private final ChangeSummary summary;

  /**
   * Runs the comparison.
   *
   * @param rows the union of {@link #tagSourceRows} and {@link #tagTargetRows}
   * @param estimatedBytes the size of {@code rows}
   * @param isSmall whether both tables are known to be small
   */
  RowComparison(
      SparkSession session,
      RowMatcher.Settings settings,
      Dataset<Row> rows,
      double estimatedBytes,
      boolean isSmall) {
    this.session = session;
    this.settings = settings;
    double partitionCount =
        Math.max(
            estimatedBytes / PARTITION_BYTES,
            Math.min(
                estimatedBytes / MIN_PARTITION_BYTES, session.sparkContext().defaultParallelism()));
    Dataset<Row> hashedRows =
        rows.withColumn(RowMatcher.KEY_BYTES, createKeyBytes(rows, settings))
            .withColumn(KEY_HASH, functions.xxhash64(functions.col(RowMatcher.KEY_BYTES)));
    // One task needs no shuffle, but reads its inputs one after another.
    Dataset<Row> partitionedRows =
        isSmall
            ? hashedRows.coalesce(1)
            : hashedRows.repartition(
                (int) Math.max(1, Math.min(MAX_PARTITIONS, Math.ceil(partitionCount))),
                functions.col(KEY_HASH));
    // A sort by the hash needs no comparison of bytes, unless two hashes are equal.
    QueryExecution query =
        partitionedRows
            .sortWithinPartitions(KEY_HASH, RowMatcher.KEY_BYTES, RowMatcher.KIND)
            .queryExecution();
    record Output(RDD<InternalRow> changes, ChangeSummary summary) {}
    Output output =
        SQLExecution.withNewExecutionId(
            query,
            Option.apply("sync"),
            () -> {
              JavaRDD<InternalRow> matchedRows =
                  query
                      .toRdd()
                      .toJavaRDD()
                      .mapPartitions(settings)
                      .persist(StorageLevel.MEMORY_AND_DISK_SER());
              // A lost partition must fail the sync: a second read of the source could return other
              // rows.
              matchedRows.rdd().localCheckpoint();
              return new Output(
                  matchedRows.rdd(),
                  ChangeSummary.summarizeChanges(matchedRows, settings.valueSchema().size()));
            });
    this.changes = output.changes();
    this.summary = output.summary();
  }

  /** {@code isExpected} is false for a row that the source should not have returned. */
  static Dataset<Row> tagSourceRows(Dataset<Row> rows, Column isExpected, CopyDefinition copy) {
    Column kind =
        functions
            .when(isExpected, RowKind.SOURCE_ROW.getCode())
            .otherwise(RowKind.MISPLACED_SOURCE_ROW.getCode());
    return selectTagged(
        rows,
        getSourceValues(copy),
        copy,
        kind,
        functions.lit(0L),
        functions.lit(0L),
        createNull(DataTypes.StringType));
  }

  /** {@code rows} has the target's old columns, followed by the file ID and the row index. */
  static Dataset<Row> tagTargetRows(Dataset<Row> rows, TargetSchema schema, CopyDefinition copy) {
    List<Column> values = schema.convertOldValues();
    Column kind =
        functions
            .when(
                copy.marksDeletes()
                    ? values.get(values.size() - 1).isNotNull()
                    : functions.lit(false),
                RowKind.MARKED_TARGET_ROW.getCode())
            .otherwise(RowKind.TARGET_ROW.getCode());
    return selectTagged(
        rows,
        values,
        copy,
        kind,
        functions.col(RowMatcher.FILE_ID),
        functions.col(RowMatcher.ROW_INDEX),
        schema.findLossyColumn());
  }

  /** Returns the value of each target column for a source row. */
  static List<Column> getSourceValues(CopyDefinition copy) {
    List<Column> values = new ArrayList<>(getColumns(copy.sourceSchema().size()));
    if (copy.marksDeletes()) {
      values.add(createNull(DataTypes.TimestampType));
    }
    return values;
  }

  private static Dataset<Row> selectTagged(
      Dataset<Row> rows,
      List<Column> values,
      CopyDefinition copy,
      Column kind,
      Column fileId,
      Column rowIndex,
      Column lossyColumn) {
    StructType schema = copy.getTargetSchema();
    List<Column> columns = new ArrayList<>();
    for (int i = 0; i < values.size(); i++) {
      columns.add(normalizeNaN(values.get(i), schema.apply(i).dataType()).as(getColumnName(i)));
    }
    columns.addAll(
        List.of(
            kind.as(RowMatcher.KIND),
            fileId.as(RowMatcher.FILE_ID),
            rowIndex.as(RowMatcher.ROW_INDEX),
            lossyColumn.as(RowMatcher.LOSSY_COLUMN)));
    return rows.select(columns.toArray(Column[]::new));
  }

  /** NaN has many bit patterns, and Parquet does not preserve them. */
  private static Column normalizeNaN(Column value, DataType type) {
    if (type instanceof ArrayType array && type.existsRecursively(RowComparison::isFloatingPoint)) {
      return functions.transform(value, element -> normalizeNaN(element, array.elementType()));
    }
    return isFloatingPoint(type)
        ? functions.nanvl(value, functions.lit(Double.NaN).cast(type))
        : value;
  }

  private static boolean isFloatingPoint(DataType type) {
    return type.equals(DataTypes.FloatType) || type.equals(DataTypes.DoubleType);
  }

  private static Column createKeyBytes(Dataset<Row> rows, RowMatcher.Settings settings) {
    List<Integer> indexes =
        settings.keyIndexes().isEmpty()
            ? IntStream.range(0, settings.valueSchema().size()).boxed().toList()
            : settings.keyIndexes();
    return ExpressionUtils.column(new ToUnsafeBytes(createStruct(rows, indexes)));
  }

  /** Returns a struct of the columns of {@code rows} at {@code indexes}. */
  static Expression createStruct(Dataset<Row> rows, List<Integer> indexes) {
    List<Attribute> attributes =
        ScalaConverters.toJavaList(rows.queryExecution().analyzed().output());
    return new CreateNamedStruct(
        ScalaConverters.toScalaSeq(
            indexes.stream()
                .<Expression>flatMap(index ->
                    Stream.of(
                        CatalystUtils.createLiteral(getColumnName(index)), attributes.get(index)))
                .toList()));
  }

  static Column createNull(DataType type) {
    return functions.lit(null).cast(type);
  }

  static String getColumnName(int index) {
    return "c" + index;
  }

  static List<Column> getColumns(int count) {
    return IntStream.range(0, count)
        .mapToObj(index -> functions.col(getColumnName(index)))
        .toList();
  }

  static StructType toPositionalSchema(StructType schema) {
    return new StructType(
        IntStream.range(0, schema.size())
            .mapToObj(index ->
                DataTypes.createStructField(
                    getColumnName(index), schema.apply(index).dataType(), true))
            .toArray(StructField[]::new));
  }

  static Dataset<Row> toPositionalRows(Dataset<Row> rows) {
    return rows.toDF(toPositionalSchema(rows.schema()).fieldNames());
  }

  ChangeSummary getSummary() {
    return summary;
  }

  /** Returns the output of {@link RowMatcher}. */
  Dataset<Row> readChanges() {
    return ((org.apache.spark.sql.classic.SparkSession) session)
        .internalCreateDataFrame(changes, settings.getOutputSchema(), false);
  }

  /** RDD.unpersist would warn that a checkpoint cannot be recomputed. */
  @Override
  public void close() {
    session.sparkContext().unpersistRDD(changes.id(), false);
  }
}
