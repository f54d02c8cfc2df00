package dev.sluice.connector;

import java.util.Optional;

/** A setting of the source's planner for one statement. */
public enum PlannerHint {
  NONE,
  DISABLE_NESTED_LOOP,
  PREFER_PARALLEL_WORKERS,
  EXHAUSTIVE_JOIN_ORDER,
  NO_DERIVED_CONDITION_PUSHDOWN;

  /** Returns the description that EXPLAIN shows. */
  public Optional<String> getDescription() {
    return switch (this) {
      case NONE -> Optional.empty();
      case DISABLE_NESTED_LOOP ->
          Optional.of(
              "nested loops are off, because the source would use a nested loop over the result of an aggregate");
      case PREFER_PARALLEL_WORKERS ->
          Optional.of(
              "the cost of a parallel worker's rows is reduced, because the source would aggregate a large table on one thread");
      case NO_DERIVED_CONDITION_PUSHDOWN ->
          Optional.of(
              "conditions are not pushed into the views' sub-selects, where a decimal has more digits than are fetched");
      case EXHAUSTIVE_JOIN_ORDER ->
          Optional.of(
              "the source evaluates every join order, because its heuristic may prune the best one");
    };
  }
}
