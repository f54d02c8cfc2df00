package dev.sluice.vectorized.pruning;

import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeInput;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** Runs a query with a small result over some of a fragment's inputs. */
@FunctionalInterface
public interface KeyQueryRunner {
  /**
   * Runs {@code sql} in one task, and returns its rows, which are serializable.
   *
   * @throws NativeEngineException if the engine fails
   */
  List<InternalRow> collectRows(String sql, StructType schema, List<NativeInput> inputs);
}
