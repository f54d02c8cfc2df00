package dev.sluice.sql;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** The entry point of this package: validates relations for a dialect, and writes their SQL. */
public final class SqlWriter {
  private final SelectWriter validator;

  /** An instance caches its results, so validating a plan bottom-up writes each node once. */
  public SqlWriter(SqlDialect dialect) {
    this.validator = new SelectWriter(dialect, PartitionRange.FULL_TABLE, true);
  }

  /**
   * Returns the statement that reads {@code partitionRange} of the relation's table. Equal
   * arguments produce equal SQL.
   */
  public static String writeStatement(
      SqlDialect dialect, Relation relation, PartitionRange partitionRange) {
    if (partitionRange instanceof PartitionRange.KeyRange keyRange) {
      return writeStatement(dialect, keyRange.relation(), PartitionRange.FULL_TABLE);
    }
    return new SelectWriter(dialect, partitionRange, false)
        .writeStatement(dialect.optimizeRelation(relation));
  }

  /**
   * Returns {@code relation} if the source computes it exactly, with a statement whose size is
   * linear in the relation's. Otherwise throws {@link UnsupportedPushdownException}.
   */
  public Relation requireExact(Relation relation) {
    UnsupportedPushdownException.throwUnless(
        relation.fields().size() <= validator.getDialect().getLimits().maxColumnCount(),
        "the statement has more columns than the source allows");
    validator.getSizeLimit().setQuery(relation);
    validator.write(relation);
    return relation;
  }

  /**
   * Returns whether evaluating {@code scalar} over {@code input} can raise an error.
   *
   * @throws UnsupportedPushdownException if {@code scalar} has no exact SQL
   */
  public boolean canFail(Relation input, Scalar scalar) {
    return createScalarWriter(input, scalar).write(scalar, true).canFail();
  }

  /** Returns whether {@code scalar} can be NULL for some row of {@code input}. */
  public boolean canBeNull(Relation input, Scalar scalar) {
    return createScalarWriter(input, scalar).write(scalar).toNullCheckOperand().nullable();
  }

  private ScalarWriter createScalarWriter(Relation input, Scalar scalar) {
    validator.getSizeLimit().setQuery(new Relation.Filter(input, scalar));
    return validator.createScalarWriter(validator.writeRows(input));
  }

  /**
   * Returns how far {@code condition}, a conjunct of a filter over {@code input}, is pushed down.
   */
  public FilterPushdownResult classifyFilter(Relation input, Scalar condition) {
    try {
      return new FilterPushdownResult.Exact(canFilterFail(input, condition));
    } catch (UnsupportedPushdownException e) {
      return findSuperset(input, condition)
          .<FilterPushdownResult>map(
              superset -> new FilterPushdownResult.Superset(superset, e.getReason()))
          .orElseGet(() -> new FilterPushdownResult.Unsupported(e.getReason()));
    }
  }

  /**
   * Returns a supported superset of {@code condition}. It omits the unsupported operands of an AND,
   * and requires a superset of every operand of an OR.
   */
  private Optional<Scalar> findSuperset(Relation input, Scalar condition) {
    if (condition instanceof Scalar.Call call
        && (call.op() == Operator.AND || call.op() == Operator.OR)) {
      List<Scalar> supersets =
          call.args().stream().flatMap(arg -> findSuperset(input, arg).stream()).toList();
      if (call.op() == Operator.AND) {
        return supersets.isEmpty()
            ? Optional.empty()
            : Optional.of(Scalar.createConjunction(supersets));
      }
      return supersets.size() < call.args().size()
          ? Optional.empty()
          : Optional.of(
              new Scalar.Call(Operator.OR, supersets, ScalarType.BOOLEAN, ArithmeticMode.ANSI));
    }
    try {
      return canFilterFail(input, condition) ? Optional.empty() : Optional.of(condition);
    } catch (UnsupportedPushdownException e) {
      return validator.getDialect().supports(DialectCapability.OVERRIDABLE_COLLATIONS)
          ? JsonPredicates.findTextSearch(condition).flatMap(search -> findSuperset(input, search))
          : findStoredEquality(input, condition);
    }
  }

  private boolean canFilterFail(Relation input, Scalar condition) {
    validator.getDialect().validate(new Relation.Filter(input, condition));
    return canFail(input, condition);
  }

  /** Returns an equality on the stored value: identical strings are equal under any collation. */
  private Optional<Scalar> findStoredEquality(Relation input, Scalar condition) {
    return condition instanceof Scalar.Call call
            && (call.op() == Operator.EQUAL || call.op() == Operator.IN)
        ? findStoredComparison(input, call)
        : Optional.empty();
  }

  /**
   * Returns {@code call}, a comparison or IN with literals, on the stored value, if that is a
   * superset predicate and not exact.
   */
  public Optional<Scalar> findStoredComparison(Relation input, Scalar.Call call) {
    Operator comparison = call.op() == Operator.IN ? Operator.EQUAL : call.op();
    List<Scalar> args = new ArrayList<>(call.args());
    if (call.op() == Operator.EQUAL && call.getArg(0) instanceof Scalar.Literal) {
      Collections.reverse(args);
    }
    try {
      ScalarWriter scalarWriter = createScalarWriter(input, call);
      ValueMapping mapping = scalarWriter.write(args.get(0)).mapping();
      boolean isSuperset =
          args.stream()
              .skip(1)
              .allMatch(item ->
                  item instanceof Scalar.Literal
                      && mapping.getAccuracy(comparison, scalarWriter.write(item))
                          == ValueMapping.PushdownAccuracy.SUPERSET);
      args.set(0, Scalar.createCall(Operator.RAW_VALUE, args.get(0).type(), args.get(0)));
      Scalar storedComparison =
          new Scalar.Call(call.op(), args, ScalarType.BOOLEAN, ArithmeticMode.ANSI);
      return isSuperset && !canFilterFail(input, storedComparison)
          ? Optional.of(storedComparison)
          : Optional.empty();
    } catch (UnsupportedPushdownException e) {
      return Optional.empty();
    }
  }
}
