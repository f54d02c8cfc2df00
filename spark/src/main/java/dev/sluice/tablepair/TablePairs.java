package dev.sluice.tablepair;

import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/**
 * The tables that a call of {@code sys.sync} or {@code sys.diff} selects.
 *
 * @param pairs sorted by name
 * @param isSingleTable whether {@code source} names a table, and not a schema
 */
public record TablePairs(List<TablePair> pairs, boolean isSingleTable) {
  /** Resolves the procedure's arguments. The target's table or schema need not exist. */
  public static TablePairs resolve(
      SparkSession session,
      @Nullable String source,
      @Nullable String target,
      @Nullable String tables) {
    return new TablePairResolver(session).resolve(source, target, tables);
  }
}
