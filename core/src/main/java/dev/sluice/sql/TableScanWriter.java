package dev.sluice.sql;

import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Writes the leaves of a relation: tables and integer sequences. */
final class TableScanWriter {
  private final SelectWriter selectWriter;
  private final PartitionRange partitionRange;

  TableScanWriter(SelectWriter selectWriter, PartitionRange partitionRange) {
    this.selectWriter = selectWriter;
    this.partitionRange = partitionRange;
  }

  SelectStatement writeTable(Relation.Table table, String suffix) {
    String alias = selectWriter.generateTableAlias();
    Map<Long, SqlExpression> columns = new HashMap<>();
    for (int i = 0; i < table.fields().size(); i++) {
      RemoteColumnHandle column = table.table().columns().get(i);
      columns.put(
          table.fields().get(i).id(),
          SqlExpression.createColumn(
              alias + "." + selectWriter.getDialect().quoteIdentifier(column.name()), column));
    }
    SelectStatement select =
        SelectStatement.from(table.table().sql() + " " + alias + suffix, false, columns, 1);
    PartitionRange range =
        partitionRange instanceof PartitionRange.TablePages tablePages
                && tablePages.table().equals(table.table())
            ? tablePages.pages()
            : partitionRange;
    if (range instanceof PartitionRange.PageRange pages) {
      return select.withWhere(
          List.of(
              ComparisonWriter.createPredicate(
                  selectWriter.getDialect().formatPageRange(alias, pages), List.of())));
    }
    if (range instanceof PartitionRange.ColumnRange columnRange) {
      return select.withWhere(
          selectWriter
              .createScalarWriter(select)
              .writeConjuncts(
                  List.of(),
                  columnRange.createPredicate(
                      table.fields().get(columnRange.columnIndex()).toRef(), true)));
    }
    return select;
  }

  SelectStatement writeSequence(Relation.Sequence sequence) {
    String alias = selectWriter.generateTableAlias();
    String rows =
        IntStream.range(0, sequence.count())
            .mapToObj(n -> "SELECT " + n + " AS n")
            .collect(Collectors.joining(" UNION ALL "));
    SqlExpression number =
        SqlExpression.createDerived("", ScalarType.INT, List.of()).toColumnRef(alias + ".n");
    return SelectStatement.from(
        "(" + rows + ") " + alias, false, Map.of(sequence.field().id(), number), 1);
  }
}
