package dev.sluice.cost;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/** The measures of an inner aggregate, whose results an outer aggregate merges. */
final class PartialMeasures {
  private static final Map<Operator, Operator> MERGE_OPERATORS =
      Map.of(
          Operator.COUNT,
          Operator.SUM,
          Operator.SUM,
          Operator.SUM,
          Operator.SUM_OF_SMALL,
          Operator.SUM,
          Operator.SUM_OF_LARGE,
          Operator.SUM,
          Operator.MIN,
          Operator.MIN,
          Operator.MAX,
          Operator.MAX);

  /** The partial aggregate of each aggregate call. */
  private final Map<Scalar, NamedScalar> partials = new LinkedHashMap<>();

  /** Returns whether {@code measure} has only literals and mergeable calls that are eligible. */
  static boolean isMergeable(Scalar measure, Predicate<Scalar.Call> isEligible) {
    if (!(measure instanceof Scalar.Call call)) {
      return measure instanceof Scalar.Literal;
    }
    if (MERGE_OPERATORS.containsKey(call.op())) {
      return isEligible.test(call);
    }
    return !call.op().isAggregate()
        && call.args().stream().allMatch(argument -> isMergeable(argument, isEligible));
  }

  /** Returns {@code measure} with each mergeable call replaced by {@code mapper}. */
  static Scalar mapCalls(Scalar measure, Function<Scalar.Call, Scalar> mapper) {
    return measure instanceof Scalar.Call call && MERGE_OPERATORS.containsKey(call.op())
        ? mapper.apply(call)
        : RelationRewrites.mapArguments(measure, argument -> mapCalls(argument, mapper));
  }

  /** Returns the outer call that merges the partial results of {@code call}. */
  Scalar splitCall(Scalar.Call call) {
    return Scalar.createCall(
        Objects.requireNonNull(MERGE_OPERATORS.get(call.op())), call.type(), addPartial(call));
  }

  /** Returns the inner aggregate's column for {@code call}. */
  Scalar addPartial(Scalar call) {
    // Spark's expression ids are not negative, and these fields are visible only to one aggregate.
    return partials
        .computeIfAbsent(
            call,
            key -> new NamedScalar(new Field(-1L - partials.size(), "partial", key.type()), key))
        .field()
        .toRef();
  }

  List<NamedScalar> getPartials() {
    return List.copyOf(partials.values());
  }
}
