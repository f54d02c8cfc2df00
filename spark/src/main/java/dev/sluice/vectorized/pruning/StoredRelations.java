package dev.sluice.vectorized.pruning;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.cost.RelationRewrites;
import dev.sluice.interop.SparkTypes;
import dev.sluice.ir.Field;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.vectorized.NativeInput;
import dev.sluice.vectorized.NativeSession;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/**
 * Evaluates once each creation side that could return other rows in a second run. The key query and
 * the fragment then read the same stored rows.
 */
final class StoredRelations {
  private final Set<Relation> rootNodes = Collections.newSetFromMap(new IdentityHashMap<>());
  private final IdentityHashMap<Relation, Relation> tablesByNode = new IdentityHashMap<>();
  private final List<NativeInput> inputs = new ArrayList<>();

  @SuppressWarnings("serial") // An unmodifiable list of UnsafeRows is serializable.
  private record StoredRows(String name, StructType schema, List<InternalRow> rows)
      implements NativeInput {
    @Override
    public void bind(NativeSession session) {
      session.defineRows(name, schema, rows.iterator());
    }
  }

  StoredRelations(Relation root) {
    rootNodes.addAll(root.collectNodes());
  }

  List<NativeInput> getInputs() {
    return List.copyOf(inputs);
  }

  /** Returns {@code relation} with a scan of the stored rows in place of each stored node. */
  Relation substitute(Relation relation) {
    Relation table = tablesByNode.get(relation);
    if (table != null) {
      return table;
    }
    return tablesByNode.isEmpty()
        ? relation
        : RelationRewrites.mapChildren(relation, this::substitute);
  }

  /**
   * Stores each largest node of the fragment within {@code relation} that is not repeatable.
   *
   * @param rowCollector returns at most one row more than {@link KeyQuery#MAX_ROW_COUNT}
   * @return false if a node has too many rows, or cannot be replaced
   */
  boolean storeUnrepeatableNodes(
      Relation relation, BiFunction<Relation, StructType, List<InternalRow>> rowCollector) {
    if (RepeatableRelations.isRepeatable(substitute(relation))) {
      return true;
    }
    if (rootNodes.contains(relation)) {
      return storeNode(relation, rowCollector);
    }
    return relation.getChildren().stream()
        .allMatch(child -> storeUnrepeatableNodes(child, rowCollector));
  }

  private boolean storeNode(
      Relation node, BiFunction<Relation, StructType, List<InternalRow>> rowCollector) {
    String name = "stored#" + (inputs.size() + 1);
    List<RemoteColumnHandle> columns = new ArrayList<>();
    StructType schema = new StructType();
    for (Field field : node.fields()) {
      String columnName = "c" + columns.size();
      columns.add(DuckDbDialect.createColumn(columnName, field.type(), true));
      schema = schema.add(columnName, SparkTypes.toSpark(field.type()));
    }
    if (columns.isEmpty() || !isReplaceable(node)) {
      return false;
    }
    List<InternalRow> rows = rowCollector.apply(substitute(node), schema);
    if (rows.size() > KeyQuery.MAX_ROW_COUNT) {
      return false;
    }
    inputs.add(new StoredRows(name, schema, rows));
    tablesByNode.put(
        node,
        new Relation.Table(
            new RemoteTableHandle(name, DuckDbDialect.INSTANCE.quoteIdentifier(name), columns),
            node.fields()));
    return true;
  }

  /** {@link #substitute} does not enter the subqueries of an aggregate, a window or a sort. */
  @SuppressWarnings("ReferenceEquality")
  private boolean isReplaceable(Relation node) {
    return rootNodes.stream()
        .filter(parent ->
            parent instanceof Relation.Aggregate
                || parent instanceof Relation.Window
                || parent instanceof Relation.Sort)
        .flatMap(parent -> parent.getSubqueries().stream())
        .flatMap(subquery -> subquery.collectNodes().stream())
        .noneMatch(descendant -> descendant == node);
  }
}
