package dev.sluice.pushdown.translate;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;

/** Creates scalars of type DOUBLE. */
public final class DoubleScalars {
  private DoubleScalars() {}

  public static Scalar createCall(Operator op, Scalar... args) {
    return Scalar.createCall(op, ScalarType.DOUBLE, args);
  }

  public static Scalar createDouble(double number) {
    return new Scalar.Literal(number, ScalarType.DOUBLE);
  }

  public static Scalar toDouble(Scalar number) {
    return Scalar.createCast(number, ScalarType.DOUBLE, ArithmeticMode.ANSI);
  }
}
