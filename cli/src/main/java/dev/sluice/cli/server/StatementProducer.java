package dev.sluice.cli.server;

import com.google.protobuf.Any;
import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import com.google.protobuf.UnknownFieldSet;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.List;
import java.util.UUID;
import java.util.function.BiFunction;
import org.apache.arrow.flight.CancelFlightInfoRequest;
import org.apache.arrow.flight.CancelStatus;
import org.apache.arrow.flight.CloseSessionRequest;
import org.apache.arrow.flight.CloseSessionResult;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightEndpoint;
import org.apache.arrow.flight.FlightInfo;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.GetSessionOptionsRequest;
import org.apache.arrow.flight.GetSessionOptionsResult;
import org.apache.arrow.flight.PutResult;
import org.apache.arrow.flight.Result;
import org.apache.arrow.flight.SchemaResult;
import org.apache.arrow.flight.SetSessionOptionsRequest;
import org.apache.arrow.flight.SetSessionOptionsResult;
import org.apache.arrow.flight.sql.FlightSqlUtils;
import org.apache.arrow.flight.sql.impl.FlightSql.ActionClosePreparedStatementRequest;
import org.apache.arrow.flight.sql.impl.FlightSql.ActionCreatePreparedStatementRequest;
import org.apache.arrow.flight.sql.impl.FlightSql.ActionCreatePreparedStatementResult;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandPreparedStatementQuery;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandPreparedStatementUpdate;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementQuery;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandStatementUpdate;
import org.apache.arrow.flight.sql.impl.FlightSql.DoPutPreparedStatementResult;
import org.apache.arrow.flight.sql.impl.FlightSql.DoPutUpdateResult;
import org.apache.arrow.flight.sql.impl.FlightSql.TicketStatementQuery;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.util.ArrowUtils;

/** The Flight SQL calls that run statements and manage the session. */
final class StatementProducer extends MetadataProducer {
  /**
   * The field {@code is_update}, which is newer than the protocol classes of Spark's Arrow version.
   */
  private static final int IS_UPDATE_FIELD_NUMBER = 4;

  private final SessionRegistry sessions;
  private final ResultSender resultSender;

  StatementProducer(SessionRegistry sessions, ResultSender resultSender) {
    this.sessions = sessions;
    this.resultSender = resultSender;
  }

  @Override
  public FlightInfo getFlightInfoStatement(
      CommandStatementQuery command, CallContext context, FlightDescriptor descriptor) {
    return getSession()
        .runOperation(operation ->
            executeQuery(
                operation,
                ClientStatement.parse(command.getQuery(), operation),
                List.of(),
                descriptor));
  }

  @Override
  public FlightInfo getFlightInfoPreparedStatement(
      CommandPreparedStatementQuery command, CallContext context, FlightDescriptor descriptor) {
    return runPrepared(
        command.getPreparedStatementHandle(),
        (operation, query) ->
            executeQuery(operation, query.statement(), query.values(), descriptor));
  }

  /**
   * A command runs now, because a client need not read its result. A query runs when its ticket is
   * used.
   */
  private static FlightInfo executeQuery(
      Operation operation,
      ClientStatement statement,
      List<Object> values,
      FlightDescriptor descriptor) {
    Dataset<Row> result = statement.execute(operation, values);
    BatchEncoder encoder =
        new BatchEncoder(result.schema(), ArrowSchemas.getTimeZone(operation.getSpark()));
    Schema schema = encoder.createArrowSchema();
    String resultId = UUID.randomUUID().toString();
    getSession()
        .getUnreadResults()
        .put(resultId, new ClientSession.UnreadResult(statement.source(), result, encoder));
    TicketStatementQuery ticket =
        TicketStatementQuery.newBuilder()
            .setStatementHandle(ByteString.copyFromUtf8(resultId))
            .build();
    return new FlightInfo(schema, descriptor, determineEndpoints(ticket), -1, -1);
  }

  @Override
  public void getStreamStatement(
      TicketStatementQuery ticket, CallContext context, ServerStreamListener stream) {
    String resultId = ticket.getStatementHandle().toStringUtf8();
    ClientSession.UnreadResult result = getSession().getUnreadResults().remove(resultId);
    if (result == null) {
      throw ErrorTranslator.translateError(
          new SluiceException(
              ErrorCondition.INVALID_ARGUMENT,
              "The session has no result for the ticket. A result can be read only once, and not after its cancellation."));
    }
    Operation operation = getSession().startOperation(resultId);
    operation.setStatement(result.statement());
    resultSender.startSending(operation, result.dataset(), result.encoder(), stream);
  }

  @Override
  public void cancelFlightInfo(
      CancelFlightInfoRequest request, CallContext context, StreamListener<CancelStatus> listener) {
    boolean isCanceled = false;
    for (FlightEndpoint endpoint : request.getInfo().getEndpoints()) {
      Any ticket = FlightSqlUtils.parseOrThrow(endpoint.getTicket().getBytes());
      isCanceled |=
          ticket.is(TicketStatementQuery.class)
              && getSession()
                  .cancelResult(
                      FlightSqlUtils.unpackOrThrow(ticket, TicketStatementQuery.class)
                          .getStatementHandle()
                          .toStringUtf8());
    }
    sendResponse(listener, isCanceled ? CancelStatus.CANCELLED : CancelStatus.NOT_CANCELLABLE);
  }

  @Override
  public SchemaResult getSchemaStatement(
      CommandStatementQuery command, CallContext context, FlightDescriptor descriptor) {
    return getSession()
        .runOperation(operation ->
            new SchemaResult(
                createResultSchema(
                    operation,
                    StatementDescription.describeStatement(
                        operation.getSpark(),
                        ClientStatement.parse(command.getQuery(), operation)))));
  }

  @Override
  public SchemaResult getSchemaPreparedStatement(
      CommandPreparedStatementQuery command, CallContext context, FlightDescriptor descriptor) {
    return runPrepared(
        command.getPreparedStatementHandle(),
        (operation, query) -> new SchemaResult(createResultSchema(operation, query.description())));
  }

  private static Schema createResultSchema(Operation operation, StatementDescription description) {
    return ArrowSchemas.createSchema(
        description.resultSchema(), ArrowSchemas.getTimeZone(operation.getSpark()));
  }

  @Override
  public void createPreparedStatement(
      ActionCreatePreparedStatementRequest request,
      CallContext context,
      StreamListener<Result> listener) {
    ByteString handle = PreparedQuery.createHandle(request.getQuery());
    ActionCreatePreparedStatementResult result =
        runPrepared(
            handle,
            (operation, query) ->
                ActionCreatePreparedStatementResult.newBuilder()
                    .setPreparedStatementHandle(handle)
                    .setDatasetSchema(
                        ByteString.copyFrom(
                            createResultSchema(operation, query.description())
                                .serializeAsMessage()))
                    .setParameterSchema(
                        ByteString.copyFrom(
                            ParameterCodec.createSchema(query.description().parameterTypes())
                                .serializeAsMessage()))
                    .setUnknownFields(
                        UnknownFieldSet.newBuilder()
                            .mergeVarintField(
                                IS_UPDATE_FIELD_NUMBER, query.description().isUpdate() ? 1 : 0)
                            .build())
                    .build());
    sendResponse(listener, new Result(Any.pack(result).toByteArray()));
  }

  @Override
  public void closePreparedStatement(
      ActionClosePreparedStatementRequest request,
      CallContext context,
      StreamListener<Result> listener) {
    getSession().getPreparedQueries().remove(request.getPreparedStatementHandle());
    listener.onCompleted();
  }

  @Override
  public Runnable acceptPutStatement(
      CommandStatementUpdate command,
      CallContext context,
      FlightStream stream,
      StreamListener<PutResult> listener) {
    return () ->
        sendUpdateCount(
            listener,
            getSession()
                .runOperation(operation ->
                    ClientStatement.parse(command.getQuery(), operation)
                        .executeUpdate(operation, List.of(List.of()))));
  }

  @Override
  public Runnable acceptPutPreparedStatementUpdate(
      CommandPreparedStatementUpdate command,
      CallContext context,
      FlightStream stream,
      StreamListener<PutResult> listener) {
    return () ->
        sendUpdateCount(
            listener,
            runPrepared(
                command.getPreparedStatementHandle(),
                (operation, query) -> executeBatch(operation, query, stream)));
  }

  private static long executeBatch(Operation operation, PreparedQuery query, FlightStream stream) {
    List<List<Object>> boundRows =
        ParameterCodec.readRows(stream, query.description().parameterTypes());
    // Drivers send no column to run a statement once, and columns without rows for an empty batch.
    List<List<Object>> rows =
        boundRows.isEmpty() && (!stream.hasRoot() || stream.getSchema().getFields().isEmpty())
            ? List.of(List.of())
            : boundRows;
    return query
        .batchGuard()
        .runBatch(
            Authenticator.getCurrentUserAgent(),
            rows,
            () -> query.statement().executeUpdate(operation, rows));
  }

  @Override
  public Runnable acceptPutPreparedStatementQuery(
      CommandPreparedStatementQuery command,
      CallContext context,
      FlightStream stream,
      StreamListener<PutResult> listener) {
    return () -> {
      ByteString handle = command.getPreparedStatementHandle();
      getSession()
          .getPreparedQueries()
          .put(
              handle,
              runPrepared(
                  handle,
                  (_, query) ->
                      query.bindValues(
                          ParameterCodec.readRows(stream, query.description().parameterTypes()))));
      sendPutResult(
          listener,
          DoPutPreparedStatementResult.newBuilder().setPreparedStatementHandle(handle).build());
    };
  }

  private static <T> T runPrepared(
      ByteString handle, BiFunction<Operation, PreparedQuery, T> action) {
    return getSession()
        .runOperation(operation ->
            action.apply(operation, PreparedQuery.getOrPrepare(getSession(), operation, handle)));
  }

  private static void sendUpdateCount(StreamListener<PutResult> listener, long rowCount) {
    sendPutResult(listener, DoPutUpdateResult.newBuilder().setRecordCount(rowCount).build());
  }

  private static void sendPutResult(StreamListener<PutResult> listener, Message message) {
    try (ArrowBuf bytes = ArrowUtils.rootAllocator().buffer(message.getSerializedSize())) {
      bytes.writeBytes(message.toByteArray());
      sendResponse(listener, PutResult.metadata(bytes));
    }
  }

  @Override
  public void setSessionOptions(
      SetSessionOptionsRequest request,
      CallContext context,
      StreamListener<SetSessionOptionsResult> listener) {
    sendResponse(
        listener,
        getSession()
            .runOperation(operation ->
                SessionOptions.setOptions(operation.getSpark(), request.getSessionOptions())));
  }

  @Override
  public void getSessionOptions(
      GetSessionOptionsRequest request,
      CallContext context,
      StreamListener<GetSessionOptionsResult> listener) {
    sendResponse(
        listener,
        getSession().runOperation(operation -> SessionOptions.getOptions(operation.getSpark())));
  }

  @Override
  public void closeSession(
      CloseSessionRequest request,
      CallContext context,
      StreamListener<CloseSessionResult> listener) {
    sessions.closeSession(getSession().getToken());
    sendResponse(listener, new CloseSessionResult(CloseSessionResult.Status.CLOSED));
  }

  private static <T> void sendResponse(StreamListener<T> listener, T response) {
    listener.onNext(response);
    listener.onCompleted();
  }
}
