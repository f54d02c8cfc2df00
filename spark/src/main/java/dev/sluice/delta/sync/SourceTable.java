package dev.sluice.delta.sync;

import dev.sluice.connector.TableDetails;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The table that a sync reads. */
sealed interface SourceTable permits RemoteSourceTable, SourceTable.SparkTable {
  /** Returns the columns. A field's metadata has at most its comment. */
  StructType getSchema();

  TableDetails getDetails();

  /** Returns a query for all rows. Unless the table has checksums, two executions may differ. */
  Dataset<Row> readRows(SparkSession session);

  /** Returns the estimated size of a row in bytes. */
  int estimateRowWidth();

  /** Returns the estimated size of the table in bytes, or 0 if it is unknown. */
  double estimateBytes();

  static StructField createField(String name, DataType type, String comment) {
    StructField field = DataTypes.createStructField(name, type.asNullable(), true);
    return comment.isEmpty() ? field : field.withComment(comment);
  }

  static String getComment(StructField field) {
    return ScalaConverters.toOptional(field.getComment()).orElse("");
  }

  /** A table or a view that is not in a foreign catalog. */
  record SparkTable(Dataset<Row> rows) implements SourceTable {
    @Override
    public StructType getSchema() {
      return new StructType(
          Stream.of(rows.schema().fields())
              .map(field -> createField(field.name(), field.dataType(), getComment(field)))
              .toArray(StructField[]::new));
    }

    @Override
    public TableDetails getDetails() {
      return new TableDetails(List.of(), "");
    }

    @Override
    public Dataset<Row> readRows(SparkSession session) {
      return rows;
    }

    @Override
    public int estimateRowWidth() {
      return rows.schema().defaultSize();
    }

    /** Spark reports an unknown size as the maximum long. */
    @Override
    public double estimateBytes() {
      double bytes = rows.queryExecution().optimizedPlan().stats().sizeInBytes().doubleValue();
      return bytes < Long.MAX_VALUE / 1024.0 ? bytes : 0;
    }
  }
}
