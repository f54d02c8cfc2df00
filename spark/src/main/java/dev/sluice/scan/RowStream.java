package dev.sluice.scan;

import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.scan.vector.ColumnWriter;
import dev.sluice.scan.vector.ColumnarBatchBuilder;
import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;

/** The rows of one running statement, decoded into columns. */
public interface RowStream extends ColumnarBatchBuilder.RowSource {
  /** Creates streams. It is serialized to the Spark driver for a relayed read. */
  interface Factory extends Serializable {
    RowStream createStream(Context context);
  }

  /**
   * The resources of one stream.
   *
   * @param writers one for each column of the result
   * @param fetchSize {@link Integer#MAX_VALUE} if the option is not set
   */
  @SuppressWarnings("ArrayRecordComponent") // A context is never compared.
  record Context(
      Connection connection,
      JdbcConnectionConfig endpoint,
      ColumnWriter[] writers,
      int fetchSize) {}

  /** Sends {@code sql} to the source. */
  void executeQuery(String sql) throws SQLException;

  /** Sends a cancel request to the server. Any thread may call this method at any time. */
  void cancelQuery() throws SQLException;

  /** Releases the statement's resources after the last row. */
  void finishQuery() throws SQLException;
}
