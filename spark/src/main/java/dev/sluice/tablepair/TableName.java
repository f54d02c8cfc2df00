package dev.sluice.tablepair;

import java.util.List;
import org.apache.spark.sql.catalyst.util.QuotingUtils;

/**
 * The catalog, schema and name of a table. Only a temporary view and {@code delta.`/path`} have no
 * catalog.
 */
public record TableName(List<String> parts) {
  public String getTable() {
    return parts.get(parts.size() - 1);
  }

  /** Returns the name as SQL text. */
  @Override
  public String toString() {
    return QuotingUtils.quoted(parts.toArray(String[]::new));
  }
}
