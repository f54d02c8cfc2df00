package dev.sluice.connector.duckdb;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Finds the calls in one operator's scalars that can fail in Spark, and that DuckDB may not
 * evaluate. Its optimizer reorders the operands of AND and OR, and answers {@code f IS NULL} or
 * {@code count(f)} from statistics.
 */
final class CallCoverage {
  /** Spark evaluates the second operand only if the first is not NULL. */
  private static final Set<Operator> LEFT_TO_RIGHT_OPERATORS =
      EnumSet.of(
          Operator.ADD,
          Operator.SUBTRACT,
          Operator.MULTIPLY,
          Operator.POWER,
          Operator.ADD_DAYS,
          Operator.ADD_MONTHS,
          Operator.DAYS_BETWEEN);

  private final FailureAnalysis failures;
  private final Set<GuardedCall> evaluatedCalls = new HashSet<>();
  private final Set<GuardedCall> skippableCalls = new LinkedHashSet<>();
  private final Set<Long> evaluatedIds = new HashSet<>();
  private final List<Scalar> subqueries = new ArrayList<>();

  /** A call that Spark evaluates for each row for which none of {@code skipConditions} is true. */
  private record GuardedCall(Scalar.Call call, List<Scalar> skipConditions) {
    Scalar toScalar() {
      List<Scalar> args = new ArrayList<>();
      skipConditions.forEach(
          condition -> args.addAll(List.of(condition, new Scalar.Literal(null, call.type()))));
      args.add(call);
      return skipConditions.isEmpty()
          ? call
          : new Scalar.Call(Operator.CASE, args, call.type(), ArithmeticMode.ANSI);
    }
  }

  CallCoverage(FailureAnalysis failures) {
    this.failures = failures;
  }

  /** {@code isEvaluated} is whether the engine computes {@code scalar} for every input row. */
  void addScalar(Scalar scalar, boolean isEvaluated) {
    addSubqueries(scalar);
    // The conditions of a long OR or CASE take quadratic time.
    if (failures.containsFailure(scalar)) {
      visitScalar(scalar, List.of(), isEvaluated);
    }
    if (isEvaluated) {
      addEvaluatedIds(scalar);
    }
  }

  /** Returns scalars that raise the errors that the engine may otherwise miss. */
  List<Scalar> getUncoveredScalars() {
    return skippableCalls.stream()
        .filter(guarded ->
            !evaluatedCalls.contains(guarded)
                && !evaluatedCalls.contains(new GuardedCall(guarded.call(), List.of())))
        .map(GuardedCall::toScalar)
        .toList();
  }

  /** Returns the ids of the input columns that the engine reads in every row. */
  Set<Long> getEvaluatedIds() {
    return evaluatedIds;
  }

  /** Returns the scalar subqueries and the EXISTS predicates, which this class does not enter. */
  List<Scalar> getSubqueries() {
    return subqueries;
  }

  private void visitScalar(Scalar scalar, List<Scalar> skipConditions, boolean isEvaluated) {
    if (scalar instanceof Scalar.Call call) {
      boolean canFail = failures.canFail(call);
      if (canFail) {
        (isEvaluated ? evaluatedCalls : skippableCalls).add(new GuardedCall(call, skipConditions));
      }
      // A skippable call is checked, which evaluates its arguments too.
      boolean areArgsEvaluated = (isEvaluated || canFail) && evaluatesArguments(call.op());
      visitArguments(call, call.op().isAggregate() ? List.of() : skipConditions, areArgsEvaluated);
    }
  }

  private void addSubqueries(Scalar scalar) {
    if (scalar instanceof Scalar.Exists || scalar instanceof Scalar.Subquery) {
      subqueries.add(scalar);
    } else {
      scalar.getChildren().forEach(this::addSubqueries);
    }
  }

  private void addEvaluatedIds(Scalar scalar) {
    if (scalar instanceof Scalar.ColumnRef ref) {
      evaluatedIds.add(ref.id());
    } else if (scalar instanceof Scalar.Call call && evaluatesArguments(call.op())) {
      boolean isConditional = call.op() == Operator.CASE || call.op() == Operator.COALESCE;
      (isConditional ? call.args().subList(0, 1) : call.args()).forEach(this::addEvaluatedIds);
    }
  }

  private void visitArguments(Scalar.Call call, List<Scalar> skipConditions, boolean isEvaluated) {
    List<Scalar> args =
        call.op().isDivision() ? List.of(call.getArg(1), call.getArg(0)) : call.args();
    List<Scalar> conditions = skipConditions;
    for (int i = 0; i < args.size(); i++) {
      Scalar arg = args.get(i);
      if (call.op() == Operator.CASE && i % 2 == 1) {
        Scalar branchCondition = args.get(i - 1);
        visitScalar(arg, addCondition(conditions, createIsNotTrue(branchCondition)), isEvaluated);
        conditions = addCondition(conditions, branchCondition);
      } else {
        visitScalar(arg, conditions, isEvaluated);
        Optional<Scalar> stopCondition = findStopCondition(call, arg);
        if (stopCondition.isPresent() && i < args.size() - 1) {
          conditions = addCondition(conditions, stopCondition.get());
        }
      }
    }
  }

  /** Returns the condition on {@code arg} under which Spark skips the remaining arguments. */
  private static Optional<Scalar> findStopCondition(Scalar.Call call, Scalar arg) {
    Operator op = call.op();
    if (op == Operator.AND) {
      return Optional.of(Scalar.createPredicate(Operator.NOT, arg));
    } else if (op == Operator.OR) {
      return Optional.of(arg);
    } else if (op == Operator.COALESCE) {
      return Optional.of(Scalar.createPredicate(Operator.IS_NOT_NULL, arg));
    } else if (arg instanceof Scalar.Literal) {
      return Optional.empty();
    } else if (op.isDivision() && call.arithmeticMode() != ArithmeticMode.ANSI) {
      Scalar zero = Scalar.Literal.createPlaceholder(arg.type());
      return Optional.of(createIsNotTrue(Scalar.createPredicate(Operator.NOT_EQUAL, arg, zero)));
    }
    return op.isComparison() || op.isDivision() || LEFT_TO_RIGHT_OPERATORS.contains(op)
        ? Optional.of(Scalar.createPredicate(Operator.IS_NULL, arg))
        : Optional.empty();
  }

  private static Scalar createIsNotTrue(Scalar predicate) {
    return Scalar.createPredicate(
        Operator.CASE,
        predicate,
        new Scalar.Literal(false, ScalarType.BOOLEAN),
        Scalar.Literal.TRUE);
  }

  private static List<Scalar> addCondition(List<Scalar> conditions, Scalar condition) {
    return Stream.concat(conditions.stream(), Stream.of(condition)).toList();
  }

  /** Returns whether the engine evaluates each argument of {@code op} wherever Spark does. */
  private static boolean evaluatesArguments(Operator op) {
    return switch (op) {
      case NOT, CASE, COALESCE, CAST, ADD, SUBTRACT, MULTIPLY, NEGATE, ABS, ROUND, CEIL, FLOOR ->
          true;
      case SQRT, POWER, CONCAT, YEAR, MONTH, DAY, ADD_DAYS, DAYS_BETWEEN -> true;
      case SUM, SUM_DISTINCT, SUM_OF_SMALL, COUNT_DISTINCT, MEAN, MIN, MAX -> true;
      case VAR_SAMP, VAR_POP, STDDEV_SAMP, STDDEV_POP -> true;
      default -> op.isComparison() || op.isDivision();
    };
  }
}
