package dev.sluice.connector;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.jdbc.DriverFork;
import dev.sluice.jdbc.JdbcConnectionConfig;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The connector that {@code CREATE CONNECTION ... TYPE} names. Extend {@link BaseConnectorFactory}.
 */
public interface ConnectorFactory {
  String getName();

  /** Returns the other names that {@code TYPE} accepts. The registry stores {@link #getName}. */
  default List<String> getAliases() {
    return List.of();
  }

  List<String> getUrlPrefixes();

  /** Returns this source's driver that has another driver's class name, if there is one. */
  default Optional<DriverFork> getDriverFork() {
    return Optional.empty();
  }

  JdbcConnectionConfig createConnectionConfig(String label, ConnectorOptions options);

  /** Queries the server's version and settings, and returns a client for it. */
  JdbcClient createClient(Connection connection, ConnectorOptions options) throws SQLException;

  /** Returns the statements that select the database on a connection for writes. */
  default List<String> getWriteSessionSql(ConnectorOptions options) {
    throw new SluiceException(
        ErrorCondition.UNSUPPORTED_OPERATION,
        "A JDBC table with the option connection can be written only if the connection's type is postgresql or mysql, not %s. Define the table with url."
            .formatted(getName()));
  }

  /** Throws if {@code keys} has an unknown option or lacks a required one. */
  void checkConnectionOptions(Set<String> keys);

  /** Throws if {@code keys} has an unknown option. */
  void checkCatalogOptions(Set<String> keys);
}
