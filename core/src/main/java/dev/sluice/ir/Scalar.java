package dev.sluice.ir;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** An expression that evaluates to one value per row. */
public sealed interface Scalar {

  ScalarType type();

  /** A column of the input, or of an enclosing query. */
  record ColumnRef(long id, ScalarType type) implements Scalar {}

  /**
   * A constant: a Boolean, a BigDecimal for any exact number, a Double for both floating-point
   * types, a String, a ByteBuffer, a LocalDate, a LocalDateTime (in UTC for a TIMESTAMP), or a
   * CaseTable.
   */
  record Literal(@Nullable Object value, ScalarType type) implements Scalar {
    public static final Literal TRUE = new Literal(true, ScalarType.BOOLEAN);

    public static Literal of(int value) {
      return new Literal(BigDecimal.valueOf(value), ScalarType.INT);
    }

    /** Returns an arbitrary non-NULL literal of {@code type}, which must not be an array type. */
    public static Literal createPlaceholder(ScalarType type) {
      return new Literal(
          switch (type.kind()) {
            case BOOLEAN -> false;
            case FLOAT, DOUBLE -> Double.valueOf(0);
            case STRING -> "";
            case BINARY -> ByteBuffer.allocate(0);
            case DATE -> LocalDate.of(2000, 1, 1);
            case TIMESTAMP, TIMESTAMP_NTZ -> LocalDateTime.of(2000, 1, 1, 0, 0);
            default -> BigDecimal.ZERO;
          },
          type);
    }

    public static Literal of(long value) {
      return new Literal(BigDecimal.valueOf(value), ScalarType.LONG);
    }

    public static Literal of(boolean value) {
      return new Literal(value, ScalarType.BOOLEAN);
    }

    public static Literal of(String value) {
      return new Literal(value, ScalarType.STRING);
    }
  }

  /** An operator applied to arguments. */
  record Call(Operator op, List<Scalar> args, ScalarType type, ArithmeticMode arithmeticMode)
      implements Scalar {
    public Scalar getArg(int index) {
      return args.get(index);
    }
  }

  /**
   * True if any row of {@code relation} satisfies {@code condition}, which may reference the outer
   * row.
   */
  record Exists(Relation relation, Scalar condition) implements Scalar {
    @Override
    public ScalarType type() {
      return ScalarType.BOOLEAN;
    }
  }

  /**
   * A scalar subquery over a single-column relation: NULL for no row, and an error for several
   * rows.
   */
  record Subquery(Relation relation, ScalarType type) implements Scalar {}

  /**
   * A Spark expression that the IR cannot represent. Every dialect rejects it, but may still push
   * down sibling predicates.
   */
  record Unsupported(String reason, ScalarType type) implements Scalar {}

  /**
   * A call of a function on the user's allowlist, which is assumed to have Spark's semantics at the
   * source.
   */
  record PassthroughCall(String name, List<Scalar> args, ScalarType type) implements Scalar {}

  static Scalar createCall(Operator op, ScalarType type, Scalar... args) {
    return new Call(op, List.of(args), type, ArithmeticMode.ANSI);
  }

  static Scalar createPredicate(Operator op, Scalar... args) {
    return createCall(op, ScalarType.BOOLEAN, args);
  }

  static Scalar createCast(Scalar value, ScalarType type, ArithmeticMode arithmeticMode) {
    return value.type().equals(type)
        ? value
        : new Call(Operator.CAST, List.of(value), type, arithmeticMode);
  }

  static Scalar createConjunction(List<Scalar> conditions) {
    List<Scalar> conjuncts =
        conditions.stream().flatMap(condition -> condition.getConjuncts().stream()).toList();
    if (conjuncts.size() <= 1) {
      return conjuncts.isEmpty() ? Literal.TRUE : conjuncts.get(0);
    }
    return new Call(Operator.AND, conjuncts, ScalarType.BOOLEAN, ArithmeticMode.ANSI);
  }

  /** Returns the operands of an AND, no element for TRUE, and otherwise this scalar. */
  default List<Scalar> getConjuncts() {
    if (this instanceof Call call && call.op() == Operator.AND) {
      return call.args();
    }
    return this instanceof Literal && equals(Literal.TRUE) ? List.of() : List.of(this);
  }

  /** Returns the operands, excluding the relation of a subquery. */
  default List<Scalar> getChildren() {
    if (this instanceof Call call) {
      return call.args();
    }
    if (this instanceof PassthroughCall passthrough) {
      return passthrough.args();
    }
    return this instanceof Exists exists ? List.of(exists.condition()) : List.of();
  }

  /** Returns this scalar and its descendants, excluding those in a subquery's relation. */
  default List<Scalar> collectNodes() {
    List<Scalar> nodes = new ArrayList<>(List.of(this));
    for (int i = 0; i < nodes.size(); i++) {
      nodes.addAll(nodes.get(i).getChildren());
    }
    return nodes;
  }

  /** Returns the ids of the referenced columns. */
  default Set<Long> getReferencedIds() {
    Set<Long> ids = new HashSet<>();
    for (Scalar node : collectNodes()) {
      if (node instanceof ColumnRef ref) {
        ids.add(ref.id());
      }
    }
    return ids;
  }

  /** Returns the relations of the subqueries in this scalar. */
  default List<Relation> getSubqueries() {
    List<Relation> relations = new ArrayList<>();
    for (Scalar node : collectNodes()) {
      if (node instanceof Exists exists) {
        relations.add(exists.relation());
      } else if (node instanceof Subquery subquery) {
        relations.add(subquery.relation());
      }
    }
    return relations;
  }

  /** Returns the column reference if this scalar is one, ignoring casts. */
  default Optional<ColumnRef> findColumnRef() {
    if (this instanceof Call call && call.op() == Operator.CAST) {
      return call.getArg(0).findColumnRef();
    }
    return this instanceof ColumnRef ref ? Optional.of(ref) : Optional.empty();
  }
}
