package dev.sluice.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A relational operator tree over one source. */
public sealed interface Relation {
  List<Field> fields();

  List<Relation> inputs();

  /** Returns the scalars of this node, excluding those of its inputs. */
  default List<Scalar> getScalars() {
    return List.of();
  }

  /** Returns the subqueries in the scalars of this node. */
  default List<Relation> getSubqueries() {
    return getScalars().stream().flatMap(scalar -> scalar.getSubqueries().stream()).toList();
  }

  /** Returns the inputs of this node, followed by its subqueries. */
  default List<Relation> getChildren() {
    return Stream.concat(inputs().stream(), getSubqueries().stream()).toList();
  }

  /** Returns this node and its descendants, including those in subqueries. */
  default List<Relation> collectNodes() {
    List<Relation> nodes = new ArrayList<>(List.of(this));
    for (int i = 0; i < nodes.size(); i++) {
      nodes.addAll(nodes.get(i).getChildren());
    }
    return nodes;
  }

  /** Returns the scanned tables, with one element per scan. */
  default List<Table> collectTables() {
    return collectNodes().stream().filter(Table.class::isInstance).map(Table.class::cast).toList();
  }

  /** Returns the names of the scanned tables, with one element per scan. */
  default List<String> collectTableNames() {
    return collectTables().stream().map(table -> table.table().name()).toList();
  }

  default boolean containsLateralJoin() {
    return collectNodes().stream().anyMatch(node -> node instanceof Join join && join.lateral());
  }

  /**
   * Returns whether every evaluation returns the same rows. A limit or a window may break ties
   * differently.
   */
  default boolean isRepeatable() {
    return collectNodes().stream()
        .noneMatch(node -> node instanceof Limit || node instanceof Window);
  }

  /** Returns whether the rows are in the order of a sort. */
  default boolean isSorted() {
    return findSort().isPresent();
  }

  /** Returns the sort that determines the order of the rows. */
  default Optional<Sort> findSort() {
    if (this instanceof Sort sort) {
      return Optional.of(sort);
    }
    boolean preservesOrder =
        this instanceof Project || this instanceof Filter || this instanceof Limit;
    return preservesOrder ? inputs().get(0).findSort() : Optional.empty();
  }

  /**
   * Returns the table if this relation only filters and projects one table. Each partition of the
   * table then yields a partition of the result.
   */
  default Optional<Table> findPartitionableTable() {
    if (this instanceof Table table) {
      return Optional.of(table);
    }
    // A subquery would be executed again for every partition.
    boolean isRowWise =
        (this instanceof Filter || this instanceof Project)
            && getScalars().stream().allMatch(scalar -> scalar.getSubqueries().isEmpty());
    return isRowWise ? inputs().get(0).findPartitionableTable() : Optional.empty();
  }

  /** A relation with one input. */
  sealed interface Unary extends Relation {
    Relation input();

    Relation withInput(Relation newInput);

    @Override
    default List<Relation> inputs() {
      return List.of(input());
    }

    @Override
    default List<Field> fields() {
      return input().fields();
    }
  }

  /** A scan of a remote table, with one field for each of its columns. */
  record Table(RemoteTableHandle table, List<Field> fields) implements Relation {
    @Override
    public List<Relation> inputs() {
      return List.of();
    }
  }

  /** The integers from 0 inclusive to {@code count} exclusive. */
  record Sequence(Field field, int count) implements Relation {
    @Override
    public List<Field> fields() {
      return List.of(field);
    }

    @Override
    public List<Relation> inputs() {
      return List.of();
    }
  }

  /**
   * The rows that satisfy {@code condition}. A conjunct that can fail is evaluated only on rows
   * that satisfy the preceding conjuncts.
   */
  record Filter(Relation input, Scalar condition) implements Unary {
    @Override
    public Relation withInput(Relation newInput) {
      return new Filter(newInput, condition);
    }

    @Override
    public List<Scalar> getScalars() {
      return List.of(condition);
    }
  }

  /** A projection. It preserves the row order of the input. */
  record Project(Relation input, List<NamedScalar> columns) implements Unary {
    @Override
    public Relation withInput(Relation newInput) {
      return new Project(newInput, columns);
    }

    @Override
    public List<Field> fields() {
      return NamedScalar.getFields(columns);
    }

    @Override
    public List<Scalar> getScalars() {
      return columns.stream().map(NamedScalar::value).toList();
    }
  }

  /**
   * One row per group, or a single row if {@code keys} is empty. A measure references the input
   * only within aggregate calls.
   */
  record Aggregate(Relation input, List<NamedScalar> keys, List<NamedScalar> measures)
      implements Unary {
    @Override
    public Relation withInput(Relation newInput) {
      return new Aggregate(newInput, keys, measures);
    }

    @Override
    public List<Field> fields() {
      return Stream.concat(keys.stream(), measures.stream()).map(NamedScalar::field).toList();
    }

    @Override
    public List<Scalar> getScalars() {
      return Stream.concat(keys.stream(), measures.stream()).map(NamedScalar::value).toList();
    }
  }

  /** The input's columns, followed by columns that are computed over a window. */
  record Window(
      Relation input,
      List<Scalar> partitionKeys,
      List<SortKey> sortKeys,
      List<WindowColumn> columns)
      implements Unary {
    /**
     * A column whose aggregate and window calls share one frame. A ranking function has no frame.
     */
    public record WindowColumn(NamedScalar column, Optional<WindowFrame> frame) {}

    @Override
    public Relation withInput(Relation newInput) {
      return new Window(newInput, partitionKeys, sortKeys, columns);
    }

    @Override
    public List<Field> fields() {
      return Stream.concat(
              input.fields().stream(),
              columns.stream().map(windowColumn -> windowColumn.column().field()))
          .toList();
    }

    @Override
    public List<Scalar> getScalars() {
      List<Scalar> scalars = new ArrayList<>(partitionKeys);
      sortKeys.forEach(key -> scalars.add(key.value()));
      columns.forEach(windowColumn -> scalars.add(windowColumn.column().value()));
      return scalars;
    }
  }

  /** The input, sorted by {@code keys}. */
  record Sort(Relation input, List<SortKey> keys) implements Unary {
    @Override
    public Relation withInput(Relation newInput) {
      return new Sort(newInput, keys);
    }

    @Override
    public List<Scalar> getScalars() {
      return keys.stream().map(SortKey::value).toList();
    }
  }

  /** At most {@code count} rows, after skipping {@code offset}. */
  record Limit(Relation input, long offset, long count) implements Unary {
    public static final long UNLIMITED = Long.MAX_VALUE;

    @Override
    public Relation withInput(Relation newInput) {
      return new Limit(newInput, offset, count);
    }
  }

  /** A random fraction of a table's rows, deterministic for a given {@code seed}. */
  record Sample(Relation input, double fraction, long seed) implements Unary {
    @Override
    public Relation withInput(Relation newInput) {
      return new Sample(newInput, fraction, seed);
    }
  }

  /**
   * A join. Semi and anti joins are filters with {@link Scalar.Exists}. If {@code lateral}, the
   * right input references columns of the left.
   */
  record Join(Kind kind, Relation left, Relation right, Scalar condition, boolean lateral)
      implements Relation {
    /** Specifies which inputs preserve their unmatched rows. */
    public enum Kind {
      INNER,
      LEFT,
      RIGHT,
      FULL
    }

    public Join(Kind kind, Relation left, Relation right, Scalar condition) {
      this(kind, left, right, condition, false);
    }

    @Override
    public List<Field> fields() {
      return Stream.concat(left.fields().stream(), right.fields().stream()).toList();
    }

    @Override
    public List<Relation> inputs() {
      return List.of(left, right);
    }

    @Override
    public List<Scalar> getScalars() {
      return List.of(condition);
    }
  }

  /** All rows of the inputs, whose columns match by position. */
  record Union(List<Relation> inputs, List<Field> fields) implements Relation {}
}
