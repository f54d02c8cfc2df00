package dev.sluice.vectorized;

/** An input whose rows Spark has computed. */
public interface RowInput extends NativeInput {
  long countRows();

  /** Returns a hash code of the rows that does not depend on their order. */
  int hashRows();
}
