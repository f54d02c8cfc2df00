package dev.sluice.delta.write;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.hadoop.ParquetOutputFormat;
import org.apache.spark.sql.internal.SQLConf;

/** The Parquet settings that {@link ColumnarOutputWriter} implements. */
final class ParquetSettings {
  private static final String KEY_PREFIX = "parquet.";

  private static final Set<String> SUPPORTED_KEYS =
      Set.of(
          ParquetOutputFormat.BLOCK_SIZE,
          ParquetOutputFormat.PAGE_SIZE,
          ParquetOutputFormat.PAGE_ROW_COUNT_LIMIT,
          ParquetOutputFormat.DICTIONARY_PAGE_SIZE,
          ParquetOutputFormat.ENABLE_DICTIONARY);

  /** The codec factory applies the compression settings, and the others affect only reads. */
  private static final List<String> SUPPORTED_KEY_PREFIXES =
      List.of(
          ParquetOutputFormat.COMPRESSION,
          "parquet.filter.",
          "parquet.read.",
          "parquet.hadoop.vectored.");

  private static final Set<String> VERSION_1_NAMES = Set.of("v1", WriterVersion.PARQUET_1_0.name());

  private ParquetSettings() {}

  /** Returns whether a write with these settings produces the files that Spark's writer does. */
  static boolean areSupported(
      SQLConf sqlConf, Configuration hadoopConf, Map<String, String> options) {
    return !sqlConf.writeLegacyParquetFormat()
        && !hadoopConf.getBoolean(SQLConf.PARQUET_WRITE_LEGACY_FORMAT().key(), false)
        && Stream.of(
                SQLConf.PARQUET_REBASE_MODE_IN_WRITE(),
                SQLConf.PARQUET_INT96_REBASE_MODE_IN_WRITE())
            .allMatch(entry -> sqlConf.getConf(entry).toString().equals("CORRECTED"))
        && hadoopConf.getPropsWithPrefix(KEY_PREFIX).entrySet().stream()
            .allMatch(entry -> isSupported(KEY_PREFIX + entry.getKey(), entry.getValue()))
        && options.entrySet().stream()
            .allMatch(
                entry -> isSupported(entry.getKey().toLowerCase(Locale.ROOT), entry.getValue()));
  }

  private static boolean isSupported(String key, String value) {
    return key.equals(ParquetOutputFormat.WRITER_VERSION)
        ? VERSION_1_NAMES.contains(value)
        : !key.startsWith(KEY_PREFIX)
            || SUPPORTED_KEYS.contains(key)
            || SUPPORTED_KEY_PREFIXES.stream().anyMatch(key::startsWith);
  }

  static ParquetProperties createProperties(Configuration conf) {
    return ParquetProperties.builder()
        .withPageSize(ParquetOutputFormat.getPageSize(conf))
        .withPageRowCountLimit(
            conf.getInt(
                ParquetOutputFormat.PAGE_ROW_COUNT_LIMIT,
                ParquetProperties.DEFAULT_PAGE_ROW_COUNT_LIMIT))
        .withDictionaryPageSize(ParquetOutputFormat.getDictionaryPageSize(conf))
        .withDictionaryEncoding(ParquetOutputFormat.getEnableDictionary(conf))
        // The default factory is static, and keeps the properties of the JVM's latest writer.
        .withValuesWriterFactory(new DefaultV1ValuesWriterFactory())
        .build();
  }
}
