package dev.sluice.diff;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.DataType;

/**
 * The columns that two tables share, and their differences. Order and nullability are ignored.
 *
 * @param commonColumns each source column that the target has, with the target's column
 * @param deletionMarker the target's column that {@code deletes => 'mark'} sets in deleted rows
 */
record SchemaComparison(
    List<ColumnPair> commonColumns, Optional<Attribute> deletionMarker, List<String> differences) {
  private static final String DELETION_MARKER = "_deleted_at";

  static SchemaComparison of(List<Attribute> sourceColumns, List<Attribute> targetColumns) {
    Set<String> sourceNames =
        sourceColumns.stream().map(Attribute::name).collect(Collectors.toSet());
    List<Attribute> unmatchedColumns = new ArrayList<>(targetColumns);
    List<ColumnPair> commonColumns = new ArrayList<>();
    List<String> differences = new ArrayList<>();
    for (Attribute column : sourceColumns) {
      // A source may have both a and A, so an exact match has priority.
      Optional<Attribute> match =
          unmatchedColumns.stream()
              .filter(other ->
                  other.name().equals(column.name())
                      || (other.name().equalsIgnoreCase(column.name())
                          && !sourceNames.contains(other.name())))
              .min(Comparator.comparing(other -> !other.name().equals(column.name())));
      if (match.isEmpty()) {
        differences.add("column %s is missing from the target".formatted(quoteName(column)));
        continue;
      }
      Attribute other = match.get();
      unmatchedColumns.remove(other);
      commonColumns.add(new ColumnPair(column, other));
      if (!DataType.equalsIgnoreNullability(column.dataType(), other.dataType())) {
        differences.add(
            "column %s is %s in the source and %s in the target"
                .formatted(quoteName(column), column.dataType().sql(), other.dataType().sql()));
      }
    }
    Optional<Attribute> deletionMarker =
        unmatchedColumns.stream()
            .filter(column -> column.name().equals(DELETION_MARKER))
            .findFirst();
    deletionMarker.ifPresent(unmatchedColumns::remove);
    unmatchedColumns.forEach(
        column -> differences.add("column %s is only in the target".formatted(quoteName(column))));
    return new SchemaComparison(commonColumns, deletionMarker, differences);
  }

  /** Returns the columns with {@code names}, or empty unless both tables have all of them. */
  Optional<List<ColumnPair>> findColumns(List<String> names) {
    List<ColumnPair> columns =
        names.stream()
            .flatMap(name ->
                commonColumns.stream()
                    .filter(pair -> pair.column().name().equalsIgnoreCase(name))
                    .min(Comparator.comparing(pair -> !pair.column().name().equals(name)))
                    .stream())
            .toList();
    return names.isEmpty() || columns.size() < names.size()
        ? Optional.empty()
        : Optional.of(columns);
  }

  static String quoteName(Attribute column) {
    return QuotingUtils.quoteIfNeeded(column.name());
  }
}
