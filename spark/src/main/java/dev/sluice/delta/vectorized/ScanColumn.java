package dev.sluice.delta.vectorized;

import dev.sluice.vectorized.FileInput;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.execution.datasources.parquet.ParquetUtils;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/** A column of a {@link DeltaFileInput}, and the location of its values. */
sealed interface ScanColumn extends Serializable {
  FileInput.Column column();

  /** The value is the file's partition value for {@code physicalName}. */
  record Partition(FileInput.Column column, String physicalName) implements ScanColumn {}

  /** The value is the row's index in its file. */
  record RowIndex(FileInput.Column column) implements ScanColumn {}

  /** The values are in the Parquet file, at the path {@code fields}. */
  record Stored(FileInput.Column column, List<StoredField> fields) implements ScanColumn {}

  /**
   * Identifies a Parquet field within its group, after column mapping.
   *
   * @param id the field ID, or null to match {@code name} instead
   * @param hasDefault whether Spark reads a value other than NULL from a file without the field
   */
  record StoredField(String name, @Nullable Integer id, boolean hasDefault)
      implements Serializable {
    static StoredField of(StructField physicalField, boolean usesFieldIds) {
      return new StoredField(
          physicalField.name(),
          usesFieldIds && ParquetUtils.hasFieldId(physicalField)
              ? ParquetUtils.getFieldId(physicalField)
              : null,
          physicalField.metadata().contains("EXISTS_DEFAULT"));
    }
  }
}
