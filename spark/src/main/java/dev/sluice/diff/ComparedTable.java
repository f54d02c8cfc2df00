package dev.sluice.diff;

import dev.sluice.interop.CatalystUtils;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.ToPrettyString;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.internal.SQLConf;
import scala.Option;

/**
 * One side of a comparison.
 *
 * @param keyColumns all of {@code columns}, if the tables have no key
 */
record ComparedTable(
    SparkSession session, LogicalPlan plan, List<ColumnPair> keyColumns, List<ColumnPair> columns) {
  static final String KEY_HASH = "key_hash";
  static final String ROW_HASH = "row_hash";

  private static final int MAX_SAMPLE_COLUMNS = 8;
  private static final int MAX_SAMPLE_VALUE_LENGTH = 64;

  /** With different seeds, the two hashes of a row without a key have 128 independent bits. */
  private static final long KEY_SEED = 0x9E3779B97F4A7C15L;

  private static final long ROW_SEED = 0x2545F4914F6CDD1DL;

  /** Returns (key hash, row hash, {@code isSource}) for each row. */
  Dataset<Row> selectHashes(boolean isSource) {
    return select(
        List.of(
            createKeyHash(),
            CatalystUtils.createAlias(RowHasher.createHash(columns, ROW_SEED), ROW_HASH),
            CatalystUtils.createAlias(CatalystUtils.createLiteral(isSource), "is_source")));
  }

  /** Reads the key columns again, and returns the text of each key that has one of the hashes. */
  Map<Long, String> readKeys(Collection<Long> keyHashes) {
    if (keyHashes.isEmpty()) {
      return Map.of();
    }
    List<NamedExpression> values = new ArrayList<>(List.of(createKeyHash()));
    List<Column> textParts = new ArrayList<>();
    for (ColumnPair pair : keyColumns.subList(0, Math.min(keyColumns.size(), MAX_SAMPLE_COLUMNS))) {
      String alias = "value" + values.size();
      values.add(
          CatalystUtils.createAlias(
              new ToPrettyString(pair.column(), Option.apply(SQLConf.get().sessionLocalTimeZone())),
              alias));
      textParts.add(
          functions.concat(
              functions.lit(SchemaComparison.quoteName(pair.column()) + "="),
              functions.col(alias).substr(1, MAX_SAMPLE_VALUE_LENGTH)));
    }
    return select(values)
        .where(functions.col(KEY_HASH).isin(keyHashes.toArray()))
        .groupBy(KEY_HASH)
        .agg(functions.first(functions.concat_ws(", ", textParts.toArray(Column[]::new))))
        .collectAsList()
        .stream()
        .collect(Collectors.toMap(row -> row.getLong(0), row -> row.getString(1)));
  }

  private NamedExpression createKeyHash() {
    return CatalystUtils.createAlias(RowHasher.createHash(keyColumns, KEY_SEED), KEY_HASH);
  }

  private Dataset<Row> select(List<NamedExpression> values) {
    return CatalystUtils.toDataset(session, CatalystUtils.createProject(values, plan));
  }
}
