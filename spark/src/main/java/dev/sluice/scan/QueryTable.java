package dev.sluice.scan;

import dev.sluice.ir.ExplainFormatter;
import java.util.Set;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.types.StructType;

/** A remote query as a read-only Spark table. */
public interface QueryTable extends SupportsRead {
  PushedQuery query();

  StructType rowType();

  @Override
  default String name() {
    return ExplainFormatter.formatTableNames(query().relation());
  }

  /** Spark derives the columns from this schema, with a method that differs between versions. */
  @Override
  @SuppressWarnings("deprecation")
  default StructType schema() {
    return rowType();
  }

  @Override
  default Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }
}
