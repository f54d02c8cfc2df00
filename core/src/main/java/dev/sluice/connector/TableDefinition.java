package dev.sluice.connector;

import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.TableInspector.Index;
import dev.sluice.connector.TableInspector.SourceColumn;
import dev.sluice.connector.TableInspector.Summary;
import dev.sluice.jdbc.JdbcConnectionPool;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table or a view as its source defines it. All of this metadata is optional.
 *
 * @param errors the error message for each kind of metadata that could not be read
 */
public record TableDefinition(
    Summary summary,
    List<SourceColumn> columns,
    Optional<TableInspector.Key> primaryKey,
    List<TableInspector.Key> foreignKeys,
    List<Index> indexes,
    Map<String, String> errors) {

  /** Reads the definition of {@code schema.table}. Both names are case-sensitive. */
  public static TableDefinition read(RemoteDataSource source, String schema, String table) {
    TableInspector inspector = source.getClient().createInspector(schema, table);
    OptionalReads reads = new OptionalReads(source, new LinkedHashMap<>());
    return new TableDefinition(
        reads.readOrDefault("type and comment", inspector::readSummary, Summary.UNKNOWN),
        reads.readOrDefault("source columns", inspector::readColumns, List.of()),
        reads.readOrDefault("primary key", inspector::readPrimaryKey, Optional.empty()),
        reads.readOrDefault("foreign keys", inspector::readForeignKeys, List.of()),
        reads.readOrDefault("indexes", inspector::readIndexes, List.of()),
        reads.errors());
  }

  /** Each read has its own transaction, because an error aborts a transaction. */
  private record OptionalReads(RemoteDataSource source, Map<String, String> errors) {
    <T> T readOrDefault(
        String label, JdbcConnectionPool.ConnectionCallback<T> read, T defaultValue) {
      try {
        return source.readCatalog("read the " + label, read);
      } catch (RuntimeException e) {
        if (Thread.currentThread().isInterrupted()) {
          throw e;
        }
        // Only the message of a SluiceException is redacted.
        errors.put(
            label,
            e instanceof SluiceException error ? error.getRawMessage() : e.getClass().getName());
        return defaultValue;
      }
    }
  }
}
