package dev.sluice.vectorized;

import java.util.Iterator;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/**
 * One task's connection to the engine. Its names are private to it, and are passed unquoted. It is
 * for one thread, and one statement at a time. Each method throws {@link NativeEngineException} if
 * the engine fails.
 */
public interface NativeSession extends AutoCloseable {
  /** Returns the configuration that this session was opened with. */
  Configuration getHadoopConfiguration();

  /**
   * Makes {@code files} readable until this session closes, and returns the engine's path for each.
   * A path contains no unescaped glob character, but must still be quoted as a string literal.
   *
   * @param columnNames the top-level Parquet columns that SQL reads, in any letter case. A file
   *     that is not local may lack the data of the other columns.
   */
  List<String> getLocalPaths(List<NativeFile> files, Set<String> columnNames);

  /** Defines {@code name} as the query {@code sql}, which may refer to names defined earlier. */
  void defineQuery(String name, String sql);

  /**
   * Defines {@code name} as a copy of {@code rows}, which SQL may scan any number of times. The
   * column names are those of {@code schema}.
   */
  void defineRows(String name, StructType schema, Iterator<InternalRow> rows);

  /** Like {@link #defineRows}, for rows that are already in columns. */
  void defineChunks(String name, StructType schema, Iterator<NativeChunk> chunks);

  /**
   * Defines {@code name} as a copy of {@code columns}, which have equal lengths, as BIGINT columns.
   */
  void defineLongs(String name, List<String> columnNames, List<long[]> columns);

  /** Runs a query with a small result, and returns its rows of JDBC values, which may be null. */
  List<List<Object>> queryMetadata(String sql);

  /**
   * Runs {@code sql}, whose columns have exactly the engine's types for {@code schema}. The batches
   * need not be closed.
   */
  default Iterator<ColumnarBatch> execute(String sql, StructType schema) {
    Iterator<NativeChunk> chunks = executeToChunks(sql, schema);
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return chunks.hasNext();
      }

      @Override
      public ColumnarBatch next() {
        return chunks.next().toBatch();
      }
    };
  }

  /** Like {@link #execute}. The iterator is valid until the session's next statement. */
  Iterator<NativeChunk> executeToChunks(String sql, StructType schema);

  NativeMetrics getMetrics();

  /** Releases the session's memory and files. It is idempotent. */
  @Override
  void close();
}
