package dev.sluice.delta.write;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.interop.ScalaConverters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ParquetMetadata;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import scala.Option;

/** Writes generated tables with the columnar writer and with Spark's, and compares the files. */
class RandomWritesTest extends ColumnarWriteTestBase {
  private static final int CASE_COUNT = Integer.getInteger("sluice.cases", 6);
  private static final long SEED = Long.getLong("sluice.seed", 1);

  private Random random;

  static LongStream listSeeds() {
    return LongStream.range(SEED, SEED + CASE_COUNT);
  }

  @ParameterizedTest
  @MethodSource("listSeeds")
  void writesSameFilesAndStatisticsAsSpark(long seed) throws IOException {
    random = new Random(new SplittableRandom(seed).nextLong());
    Dataset<Row> rows = generateRows();
    // Both writers estimate sizes, so their boundaries are equal only if row counts decide them.
    boolean hasSizeLimits = seed % 4 == 0;
    DeltaLog log = createTable(rows.schema(), hasSizeLimits);

    setColumnarWrite(false);
    List<AddFile> expectedFiles = new ArrayList<>();
    assertThat(countColumnarFiles(() -> expectedFiles.addAll(writeFiles(log, rows)))).isZero();
    setColumnarWrite(true);
    List<AddFile> files = new ArrayList<>();
    long columnarFileCount = countColumnarFiles(() -> files.addAll(writeFiles(log, rows)));

    assertThat(files).hasSameSizeAs(expectedFiles).isNotEmpty();
    assertThat(columnarFileCount).isGreaterThanOrEqualTo(files.size());
    for (int i = 0; i < files.size(); i++) {
      assertThat(files.get(i).stats()).isNotNull().isEqualTo(expectedFiles.get(i).stats());
      assertThat(files.get(i).partitionValues()).isEqualTo(expectedFiles.get(i).partitionValues());
      Path file = Path.of(files.get(i).absolutePath(log).toUri().getPath());
      Path expectedFile = Path.of(expectedFiles.get(i).absolutePath(log).toUri().getPath());
      assertThat(removeUuid(file)).isEqualTo(removeUuid(expectedFile));
      if (hasSizeLimits) {
        assertEquivalentFiles(file, expectedFile);
      } else {
        assertThat(Files.mismatch(file, expectedFile)).as("first different byte").isEqualTo(-1);
      }
    }
  }

  private Dataset<Row> generateRows() {
    double nestedFraction = choose(0.0, 0.2);
    List<RandomColumn> columns =
        Stream.generate(() -> new RandomColumn(random, random.nextDouble() < nestedFraction))
            .limit(choose(1, 20, 40, 70))
            .toList();
    StructType schema = new StructType().add("part", DataTypes.StringType);
    for (RandomColumn column : columns) {
      schema = schema.add("c" + schema.size(), column.type);
    }
    List<Row> rows = new ArrayList<>();
    for (int i = choose(1, 50, 1500, 3000); i > 0; i--) {
      Stream<Object> values = columns.stream().map(RandomColumn::generateValue);
      rows.add(
          RowFactory.create(Stream.concat(Stream.of(choose("", "a/b", "c")), values).toArray()));
    }
    return spark
        .createDataFrame(rows, schema)
        .withColumn("id", functions.monotonically_increasing_id())
        .coalesce(choose(1, 2));
  }

  private DeltaLog createTable(StructType schema, boolean hasSizeLimits) {
    Map<String, Object> settings = new TreeMap<>();
    settings.put("spark.sql.parquet.compression.codec", choose("snappy", "zstd", "gzip", "none"));
    settings.put(
        "spark.sql.parquet.outputTimestampType",
        choose("INT96", "TIMESTAMP_MICROS", "TIMESTAMP_MILLIS"));
    settings.put("spark.sql.session.timeZone", choose("UTC", "America/Los_Angeles"));
    settings.put("spark.sql.files.maxRecordsPerFile", choose(0, 0, 900));
    settings.put("spark.sql.maxConcurrentOutputFileWriters", choose(0, 0, 2));
    settings.put("parquet.page.row.count.limit", choose(100, 333, 20_000));
    settings.put("parquet.dictionary.page.size", choose(1000, 4000, 1 << 20));
    settings.put("parquet.enable.dictionary", choose(true, true, true, false));
    if (hasSizeLimits) {
      settings.put("parquet.page.size", choose(2000, 20_000));
      settings.put("parquet.block.size", choose(50_000, 200_000));
    }
    settings.forEach((key, value) -> spark.conf().set(key, value.toString()));
    String location = tempDirectory.resolve("table").toString();
    executeSql(
        """
        CREATE TABLE delta.`%s` (%s) USING delta %s TBLPROPERTIES (
          'delta.columnMapping.mode' = '%s', 'delta.enableDeletionVectors' = '%s', %s)\
        """
            .formatted(
                location,
                schema.toDDL(),
                choose("", "", "PARTITIONED BY (part)"),
                choose("none", "name", "id"),
                choose(true, false),
                choose(
                    "'delta.dataSkippingNumIndexedCols' = '-1'",
                    "'delta.dataSkippingStringPrefixLength' = '6'",
                    "'delta.dataSkippingStatsColumns' = 'id'",
                    "'delta.writePartitionColumnsToParquet' = 'false'")));
    return DeltaLog.forTable(spark, location);
  }

  @SafeVarargs
  private <T> T choose(T... options) {
    return options[random.nextInt(options.length)];
  }

  private static List<AddFile> writeFiles(DeltaLog log, Dataset<Row> rows) {
    OptimisticTransaction transaction = log.startTransaction(Option.empty(), Option.empty());
    return ScalaConverters.toJavaList(transaction.writeFiles(rows)).stream()
        .map(AddFile.class::cast)
        .toList();
  }

  private static String removeUuid(Path file) {
    return file.getFileName().toString().replaceAll("[\\da-f]{8}-[\\da-f-]{27}", "");
  }

  private void assertEquivalentFiles(Path file, Path expectedFile) throws IOException {
    ParquetMetadata footer = readFooter(file);
    ParquetMetadata expectedFooter = readFooter(expectedFile);
    assertThat(footer.getFileMetaData().toString())
        .isEqualTo(expectedFooter.getFileMetaData().toString());
    long maxRowGroupBytes = Long.parseLong(spark.conf().get("parquet.block.size"));
    assertThat(footer.getBlocks())
        .allSatisfy(rowGroup -> {
          assertThat(rowGroup.getColumns().stream().mapToLong(chunk -> getDataBytes(chunk)).sum())
              .isLessThan(maxRowGroupBytes * 11 / 10);
          assertThat(rowGroup.getColumns())
              .allMatch(chunk -> chunk.getOffsetIndexReference() != null);
        });
    assertThat(readRows(file)).isEqualTo(readRows(expectedFile));
  }

  /** Excludes the dictionary, which Parquet's limit on a row group's size does not count. */
  private static long getDataBytes(ColumnChunkMetaData chunk) {
    return chunk.getStartingPos() + chunk.getTotalSize() - chunk.getFirstDataPageOffset();
  }

  private static ParquetMetadata readFooter(Path file) throws IOException {
    try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
      return reader.getFooter();
    }
  }

  private List<String> readRows(Path file) {
    spark.conf().set("spark.databricks.delta.formatCheck.enabled", false);
    return spark.read().parquet(file.toString()).toJSON().collectAsList();
  }
}
