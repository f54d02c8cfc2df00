package dev.sluice.scan;

import dev.sluice.cost.ColumnOrigin;
import dev.sluice.ir.ExplainFormatter;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.ir.Scalar;
import dev.sluice.scan.vector.ColumnSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the remote columns that a scan references. */
final class ScanColumns {
  private ScanColumns() {}

  static ReaderConfig createReaderConfig(String readId, PushedQuery query, int fetchSize) {
    Relation relation = query.relation();
    Map<Long, ColumnOrigin> origins = ColumnOrigin.of(relation);
    String tableNames = ExplainFormatter.formatTableNames(relation);
    List<ColumnSpec> columns =
        relation.fields().stream()
            .map(field -> {
              ColumnOrigin origin = origins.get(field.id());
              return origin == null
                  ? new ColumnSpec(field.name(), tableNames, field.type())
                  : ColumnSpec.of(origin.table(), origin.column(), field.type());
            })
            .toList();
    List<ColumnSpec> usedColumns = new ArrayList<>();
    findUsedColumns(relation, PartitionRange.FULL_TABLE)
        .forEach((table, tableColumns) ->
            tableColumns.forEach(
                column -> usedColumns.add(ColumnSpec.of(table, column, column.type()))));
    return new ReaderConfig(readId, tableNames, columns, usedColumns, fetchSize);
  }

  /**
   * Returns, for each table, the columns on which {@code relation} or {@code partitionRange}
   * depends.
   */
  static Map<RemoteTableHandle, Set<RemoteColumnHandle>> findUsedColumns(
      Relation relation, PartitionRange partitionRange) {
    if (partitionRange instanceof PartitionRange.KeyRange keyRange) {
      return findUsedColumns(keyRange.relation(), PartitionRange.FULL_TABLE);
    }
    Set<Long> usedFieldIds = new HashSet<>();
    Consumer<Relation> useAllFields =
        result -> result.fields().forEach(field -> usedFieldIds.add(field.id()));
    useAllFields.accept(relation);
    // The nodes are in pre-order, so each precedes its inputs.
    for (Relation node : relation.collectNodes()) {
      List<Scalar> scalars =
          node instanceof Relation.Project project
              ? project.columns().stream()
                  .filter(column -> usedFieldIds.contains(column.field().id()))
                  .map(NamedScalar::value)
                  .toList()
              : node.getScalars();
      for (Scalar scalar : scalars) {
        usedFieldIds.addAll(scalar.getReferencedIds());
        scalar.getSubqueries().forEach(useAllFields);
      }
      if (node instanceof Relation.Union) {
        node.inputs().forEach(useAllFields);
      }
    }
    Map<RemoteTableHandle, Set<RemoteColumnHandle>> columnsByTable = new LinkedHashMap<>();
    for (Relation.Table table : relation.collectTables()) {
      Set<RemoteColumnHandle> columns =
          columnsByTable.computeIfAbsent(table.table(), key -> new LinkedHashSet<>());
      for (int i = 0; i < table.fields().size(); i++) {
        if (usedFieldIds.contains(table.fields().get(i).id())
            || (partitionRange instanceof PartitionRange.ColumnRange range
                && range.columnIndex() == i)) {
          columns.add(table.table().columns().get(i));
        }
      }
    }
    return columnsByTable;
  }
}
