package dev.sluice.vectorized.pruning;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values that match a row of a join's creation side, as inclusive bounds over that row. For an
 * equality the two are the same.
 *
 * @param lower null if unbounded
 * @param upper null if unbounded
 * @param nullSafe whether NULL matches NULL
 */
record JoinKeys(
    Relation creationSide, @Nullable Scalar lower, @Nullable Scalar upper, boolean nullSafe) {
  boolean isEquality() {
    return Objects.equals(lower, upper);
  }

  /** Returns the lower and the upper bound of each row. An absent bound repeats the other. */
  Relation projectBounds() {
    Scalar low = Objects.requireNonNull(lower == null ? upper : lower);
    Scalar high = Objects.requireNonNullElse(upper, low);
    return new Relation.Project(creationSide, List.of(nameBound(low), nameBound(high)));
  }

  private static NamedScalar nameBound(Scalar bound) {
    return new NamedScalar(new Field(CatalystUtils.newExprId(), "bound", bound.type()), bound);
  }
}
