package dev.sluice.cli.server;

import com.google.protobuf.Any;
import com.google.protobuf.Message;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.apache.arrow.flight.FlightDescriptor;
import org.apache.arrow.flight.FlightEndpoint;
import org.apache.arrow.flight.Ticket;
import org.apache.arrow.flight.sql.BasicFlightSqlProducer;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetCrossReference;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetDbSchemas;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetExportedKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetImportedKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetPrimaryKeys;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetSqlInfo;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetTables;
import org.apache.arrow.flight.sql.impl.FlightSql.CommandGetXdbcTypeInfo;
import org.apache.arrow.vector.types.pojo.Schema;

/** The Flight SQL calls with which tools browse the catalogs. */
abstract class MetadataProducer extends BasicFlightSqlProducer {
  static ClientSession getSession() {
    return Authenticator.getCurrentSession();
  }

  /** An endpoint without a location is read through the connection that requested it. */
  static List<FlightEndpoint> determineEndpoints(Message ticket) {
    return List.of(new FlightEndpoint(new Ticket(Any.pack(ticket).toByteArray())));
  }

  @Override
  protected <T extends Message> List<FlightEndpoint> determineEndpoints(
      T request, FlightDescriptor descriptor, Schema schema) {
    return determineEndpoints(request);
  }

  @Override
  public void getStreamSqlInfo(
      CommandGetSqlInfo command, CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_SQL_INFO_SCHEMA,
        _ -> ServerCapabilities.listSqlInfo(command.getInfoList()));
  }

  @Override
  public void getStreamTypeInfo(
      CommandGetXdbcTypeInfo command, CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_TYPE_INFO_SCHEMA,
        _ ->
            ServerCapabilities.listTypes(
                type -> !command.hasDataType() || type == command.getDataType()));
  }

  @Override
  public void getStreamCatalogs(CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_CATALOGS_SCHEMA,
        browser -> browser.listCatalogs().stream().map(List::of).toList());
  }

  @Override
  public void getStreamTableTypes(CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_TABLE_TYPES_SCHEMA,
        _ -> CatalogBrowser.TABLE_TYPES.stream().map(List::of).toList());
  }

  @Override
  public void getStreamSchemas(
      CommandGetDbSchemas command, CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_SCHEMAS_SCHEMA,
        browser ->
            browser.listSchemas(
                command.hasCatalog() ? command.getCatalog() : null,
                command.hasDbSchemaFilterPattern() ? command.getDbSchemaFilterPattern() : "%"));
  }

  @Override
  public void getStreamTables(
      CommandGetTables command, CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        command.getIncludeSchema()
            ? Schemas.GET_TABLES_SCHEMA
            : Schemas.GET_TABLES_SCHEMA_NO_SCHEMA,
        browser -> {
          List<CatalogBrowser.TableEntry> tables =
              browser
                  .listTables(
                      command.hasCatalog() ? command.getCatalog() : null,
                      command.hasDbSchemaFilterPattern() ? command.getDbSchemaFilterPattern() : "%",
                      command.hasTableNameFilterPattern()
                          ? command.getTableNameFilterPattern()
                          : "%")
                  .stream()
                  .filter(table ->
                      command.getTableTypesCount() == 0
                          || command.getTableTypesList().contains(table.type()))
                  .toList();
          return tables.stream()
              .map(table ->
                  Arrays.<Object>asList(
                      table.catalog(),
                      table.schema(),
                      table.name(),
                      table.type(),
                      command.getIncludeSchema()
                          ? browser.loadColumns(table, tables.size() == 1).serializeAsMessage()
                          : null))
              .toList();
        });
  }

  @Override
  public void getStreamPrimaryKeys(
      CommandGetPrimaryKeys command, CallContext context, ServerStreamListener stream) {
    sendRows(
        stream,
        Schemas.GET_PRIMARY_KEYS_SCHEMA,
        browser ->
            browser.listPrimaryKeyColumns(
                command.hasCatalog() ? command.getCatalog() : null,
                command.hasDbSchema() ? command.getDbSchema() : null,
                command.getTable()));
  }

  @Override
  public void getStreamImportedKeys(
      CommandGetImportedKeys command, CallContext context, ServerStreamListener stream) {
    sendRows(stream, Schemas.GET_IMPORTED_KEYS_SCHEMA, _ -> List.of());
  }

  @Override
  public void getStreamExportedKeys(
      CommandGetExportedKeys command, CallContext context, ServerStreamListener stream) {
    sendRows(stream, Schemas.GET_EXPORTED_KEYS_SCHEMA, _ -> List.of());
  }

  @Override
  public void getStreamCrossReference(
      CommandGetCrossReference command, CallContext context, ServerStreamListener stream) {
    sendRows(stream, Schemas.GET_CROSS_REFERENCE_SCHEMA, _ -> List.of());
  }

  /** The sessions own every resource. */
  @Override
  public void close() {}

  private static void sendRows(
      ServerStreamListener stream,
      Schema schema,
      Function<CatalogBrowser, List<? extends List<?>>> rowSource) {
    MetadataWriter.sendRows(
        stream,
        schema,
        getSession().runOperation(operation -> rowSource.apply(new CatalogBrowser(operation))));
  }
}
