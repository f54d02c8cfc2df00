package dev.sluice.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** The rows of a table that one partition of a scan reads. */
public sealed interface PartitionRange {
  PartitionRange FULL_TABLE = new FullTable();

  /** All rows of the table. */
  record FullTable() implements PartitionRange {}

  /**
   * The rows stored in a half-open range of pages. An absent boundary is unbounded, so that an
   * inaccurate size estimate cannot lose rows.
   */
  record PageRange(OptionalLong from, OptionalLong until) implements PartitionRange {}

  /**
   * The rows whose column value is in a half-open range. An absent boundary is unbounded, and the
   * range without a lower boundary includes NULLs.
   */
  record ColumnRange(int columnIndex, Optional<Scalar.Literal> from, Optional<Scalar.Literal> until)
      implements PartitionRange {
    /** Returns the predicate that {@code column} is in this range. */
    public Scalar createPredicate(Scalar column, boolean isNullable) {
      List<Scalar> conjuncts = new ArrayList<>();
      from.ifPresent(
          value -> conjuncts.add(Scalar.createPredicate(Operator.GREATER_OR_EQUAL, column, value)));
      until
          .map(value -> Scalar.createPredicate(Operator.LESS, column, value))
          .map(predicate ->
              from.isEmpty() && isNullable
                  ? Scalar.createPredicate(
                      Operator.OR, predicate, Scalar.createPredicate(Operator.IS_NULL, column))
                  : predicate)
          .ifPresent(conjuncts::add);
      return Scalar.createConjunction(conjuncts);
    }
  }

  /** A range of the pages of {@code table}, with all rows of the statement's other tables. */
  record TablePages(RemoteTableHandle table, PageRange pages) implements PartitionRange {}

  /** A range of a key, as the scan's relation with that range's predicates on its tables. */
  record KeyRange(Relation relation) implements PartitionRange {}

  /**
   * Returns ranges that contain each row exactly once. {@code boundaries} must be ascending page
   * numbers.
   */
  static List<PartitionRange> fromPageBoundaries(List<Long> boundaries) {
    List<PartitionRange> ranges = new ArrayList<>();
    for (int i = 0; i <= boundaries.size(); i++) {
      ranges.add(
          new PageRange(
              i == 0 ? OptionalLong.empty() : OptionalLong.of(boundaries.get(i - 1)),
              i == boundaries.size() ? OptionalLong.empty() : OptionalLong.of(boundaries.get(i))));
    }
    return ranges;
  }

  /**
   * Returns ranges that contain each row exactly once. {@code boundaries} must be ascending values.
   */
  static List<PartitionRange> fromColumnBoundaries(
      int columnIndex, List<Scalar.Literal> boundaries) {
    List<PartitionRange> ranges = new ArrayList<>();
    for (int i = 0; i <= boundaries.size(); i++) {
      ranges.add(
          new ColumnRange(
              columnIndex,
              i == 0 ? Optional.empty() : Optional.of(boundaries.get(i - 1)),
              i == boundaries.size() ? Optional.empty() : Optional.of(boundaries.get(i))));
    }
    return ranges;
  }
}
