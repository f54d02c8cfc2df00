package dev.sluice.diff;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.federation.catalog.ForeignTable;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.tablepair.TableName;
import dev.sluice.tablepair.TablePair;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.functions;

/**
 * Compares pairs of tables. One statement reads both tables, and sorts two hashes of each row, so
 * only 17 bytes of a row are shuffled, and they can spill.
 *
 * @param keyColumns the argument {@code key_columns}; empty if it is not set
 * @param requiresKeyColumns whether {@code keyColumns} overrides a table's own key, and must exist
 */
public record TableComparator(
    SparkSession session, List<String> keyColumns, boolean requiresKeyColumns) {

  public TableDiff compare(TablePair pair) {
    if (!pair.targetExists()) {
      return countUnpairedTable(
          pair.source(), RowOutcome.MISSING, "the table is missing from the target");
    }
    if (!pair.sourceExists()) {
      return countUnpairedTable(pair.target(), RowOutcome.EXTRA, "the table is only in the target");
    }
    LogicalPlan source = analyzeTable(pair.source());
    LogicalPlan target = analyzeTable(pair.target());
    SchemaComparison schemas =
        SchemaComparison.of(
            ScalaConverters.toJavaList(source.output()),
            ScalaConverters.toJavaList(target.output()));
    List<ColumnPair> key = chooseKey(pair, schemas, source, target);
    return compareRows(
        new ComparedTable(session, source, key, schemas.commonColumns()),
        new ComparedTable(
            session,
            schemas
                .deletionMarker()
                .<LogicalPlan>map(marker -> new Filter(new IsNull(marker), target))
                .orElse(target),
            ColumnPair.swapSides(key),
            ColumnPair.swapSides(schemas.commonColumns())),
        schemas.differences());
  }

  private LogicalPlan analyzeTable(TableName table) {
    return session.table(table.toString()).queryExecution().analyzed();
  }

  private TableDiff countUnpairedTable(TableName table, RowOutcome outcome, String difference) {
    return new TableDiff(
        Map.of(outcome, session.table(table.toString()).count()), List.of(difference), List.of());
  }

  /** The key affects only how unequal rows are classified, and not whether tables are equal. */
  private List<ColumnPair> chooseKey(
      TablePair pair, SchemaComparison schemas, LogicalPlan source, LogicalPlan target) {
    if (requiresKeyColumns && !keyColumns.isEmpty()) {
      return schemas
          .findColumns(keyColumns)
          .orElseThrow(() ->
              new SluiceException(
                  ErrorCondition.COLUMN_NOT_FOUND,
                  "key_columns is %s, but %s and %s do not both have these columns."
                      .formatted(keyColumns, pair.source(), pair.target())));
    }
    return schemas
        .findColumns(readDeclaredKey(pair.source(), source))
        .or(() -> schemas.findColumns(readDeclaredKey(pair.target(), target)))
        .or(() -> schemas.findColumns(keyColumns))
        .orElse(schemas.commonColumns());
  }

  /** Returns empty unless {@code plan} is a foreign table that has a key. */
  private static List<String> readDeclaredKey(TableName name, LogicalPlan plan) {
    if (plan instanceof SubqueryAlias alias) {
      return readDeclaredKey(name, alias.child());
    }
    return name.parts().size() == 3
            && plan instanceof DataSourceV2Relation relation
            && relation.table() instanceof ForeignTable table
        ? table
            .source()
            .readTableDetails(name.parts().get(1), name.getTable(), table.handle())
            .keyColumns()
        : List.of();
  }

  private static TableDiff compareRows(
      ComparedTable source, ComparedTable target, List<String> schemaDifferences) {
    MapPartitionsFunction<Row, Row> counter = OutcomeCounter::countOutcomes;
    List<Row> partitionResults =
        source
            .selectHashes(true)
            .union(target.selectHashes(false))
            .repartition(functions.col(ComparedTable.KEY_HASH))
            .sortWithinPartitions(ComparedTable.KEY_HASH, ComparedTable.ROW_HASH)
            .mapPartitions(counter, Encoders.row(OutcomeCounter.RESULT_SCHEMA))
            .collectAsList();
    Map<RowOutcome, Long> rowCounts = new EnumMap<>(RowOutcome.class);
    Map<RowOutcome, List<Long>> sampleHashes = new EnumMap<>(RowOutcome.class);
    for (Row result : partitionResults) {
      RowOutcome outcome = RowOutcome.valueOf(result.getString(0));
      rowCounts.merge(outcome, result.getLong(1), Long::sum);
      sampleHashes.merge(
          outcome,
          result.getList(2),
          (first, second) ->
              Stream.concat(first.stream(), second.stream())
                  .sorted()
                  .limit(OutcomeCounter.MAX_SAMPLE_COUNT)
                  .toList());
    }
    return new TableDiff(
        rowCounts, schemaDifferences, readSampleKeys(source, target, sampleHashes));
  }

  /** Omits a key that has been deleted since the comparison. */
  private static List<String> readSampleKeys(
      ComparedTable source, ComparedTable target, Map<RowOutcome, List<Long>> sampleHashes) {
    Map<Long, String> keys =
        new HashMap<>(source.readKeys(sampleHashes.getOrDefault(RowOutcome.MISSING, List.of())));
    keys.putAll(
        target.readKeys(
            Stream.of(RowOutcome.EXTRA, RowOutcome.DIFFERENT)
                .flatMap(outcome -> sampleHashes.getOrDefault(outcome, List.of()).stream())
                .toList()));
    List<String> sampleKeys = new ArrayList<>();
    sampleHashes.forEach((outcome, hashes) ->
        hashes.stream()
            .filter(keys::containsKey)
            .map(hash -> outcome.name().toLowerCase(Locale.ROOT) + ": " + keys.get(hash))
            .sorted()
            .forEach(sampleKeys::add));
    return sampleKeys;
  }
}
