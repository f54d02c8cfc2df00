package dev.sluice.cli.server;

import com.google.protobuf.ByteString;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.List;
import java.util.UUID;
import org.apache.commons.lang3.StringUtils;

/**
 * A prepared statement, and the values that were last bound to it. Its handle contains its text, so
 * a session can evict it and prepare it again: drivers leave many statements open.
 */
record PreparedQuery(
    ClientStatement statement,
    StatementDescription description,
    List<Object> values,
    RepeatedBatchGuard batchGuard) {
  private static final int ID_LENGTH = 36;

  static ByteString createHandle(String sql) {
    return ByteString.copyFromUtf8(UUID.randomUUID() + sql);
  }

  static PreparedQuery getOrPrepare(ClientSession session, Operation operation, ByteString handle) {
    PreparedQuery query = session.getPreparedQueries().get(handle);
    if (query == null) {
      ClientStatement statement =
          ClientStatement.parse(StringUtils.substring(handle.toStringUtf8(), ID_LENGTH), operation);
      query =
          new PreparedQuery(
              statement,
              StatementDescription.describeStatement(operation.getSpark(), statement),
              List.of(),
              new RepeatedBatchGuard());
      session.getPreparedQueries().put(handle, query);
    }
    return query;
  }

  /** Returns a copy with the one row of {@code parameterRows}. */
  PreparedQuery bindValues(List<List<Object>> parameterRows) {
    if (parameterRows.size() > 1) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "A query accepts one row of parameters, and %s are bound. Only an update accepts a batch."
              .formatted(parameterRows.size()));
    }
    return new PreparedQuery(
        statement,
        description,
        parameterRows.isEmpty() ? List.of() : parameterRows.getFirst(),
        batchGuard);
  }
}
