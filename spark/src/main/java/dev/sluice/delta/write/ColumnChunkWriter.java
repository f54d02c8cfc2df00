package dev.sluice.delta.write;

import java.io.IOException;
import java.util.ArrayList;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageWriter;
import org.apache.parquet.column.statistics.SizeStatistics;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.column.statistics.geospatial.GeospatialStatistics;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Collects one column's pages for one row group, with the value writers of parquet-java. */
final class ColumnChunkWriter implements AutoCloseable {
  private final ParquetColumnEncoder encoder;
  private final ColumnDescriptor column;
  private final PageWriter pageWriter;
  private final ValuesWriter repetitionLevels;
  private final ValuesWriter definitionLevels;
  private final ValuesWriter valuesWriter;
  private Statistics<?> pageStatistics;
  private int pageRowCount;
  private long pageBinaryBytes;

  ColumnChunkWriter(
      ParquetColumnEncoder encoder,
      ColumnDescriptor column,
      PageWriter pageWriter,
      ParquetProperties properties) {
    this.encoder = encoder;
    this.column = column;
    this.pageWriter = pageWriter;
    this.repetitionLevels = properties.newRepetitionLevelWriter(column);
    this.definitionLevels = properties.newDefinitionLevelWriter(column);
    PrimitiveTypeName typeName = column.getPrimitiveType().getPrimitiveTypeName();
    this.valuesWriter =
        properties.isDictionaryEnabled(column) && DictionaryWriter.supportsType(typeName)
            ? new DictionaryWriter(typeName, properties)
            : properties.newValuesWriter(column);
    this.pageStatistics = Statistics.createStats(column.getPrimitiveType());
  }

  /** Appends the column's values in {@code rows} to the current page. */
  void writeRows(RowBuffer rows) {
    int rowCount = rows.getRowCount();
    int valueCount = rows.loadColumn(encoder.ordinal, encoder.width);
    boolean hasNulls = valueCount < rowCount;
    int maxLevel = column.getMaxDefinitionLevel();
    for (int i = 0; i < rowCount; i++) {
      definitionLevels.writeInteger(hasNulls && rows.isNull(i, encoder.ordinal) ? 0 : maxLevel);
    }
    pageStatistics.incrementNumNulls(rowCount - valueCount);
    encoder.nullCount += rowCount - valueCount;
    if (valueCount > 0) {
      pageBinaryBytes += encoder.encodeValues(rows, valueCount, valuesWriter, pageStatistics);
    }
    pageRowCount += rowCount;
  }

  int getPageRowCount() {
    return pageRowCount;
  }

  long getPageBytes() {
    return definitionLevels.getBufferedSize() + valuesWriter.getBufferedSize();
  }

  long getBufferedBytes() {
    return getPageBytes() + pageWriter.getMemSize();
  }

  void finishPage() throws IOException {
    PrimitiveType type = column.getPrimitiveType();
    // The values' encoding is known only after getBytes, which may discard the dictionary.
    pageWriter.writePage(
        BytesInput.concat(definitionLevels.getBytes(), valuesWriter.getBytes()),
        pageRowCount,
        pageRowCount,
        pageStatistics,
        // A top-level column has no level histograms.
        new SizeStatistics(type, pageBinaryBytes, new ArrayList<>(), new ArrayList<>()),
        GeospatialStatistics.newBuilder(type).build(),
        repetitionLevels.getEncoding(),
        definitionLevels.getEncoding(),
        valuesWriter.getEncoding());
    definitionLevels.reset();
    valuesWriter.reset();
    pageStatistics = Statistics.createStats(type);
    pageRowCount = 0;
    pageBinaryBytes = 0;
  }

  void finishChunk() throws IOException {
    if (pageRowCount > 0) {
      finishPage();
    }
    DictionaryPage dictionary = valuesWriter.toDictPageAndClose();
    if (dictionary != null) {
      pageWriter.writeDictionaryPage(dictionary);
    }
  }

  @Override
  public void close() {
    definitionLevels.close();
    valuesWriter.close();
  }
}
