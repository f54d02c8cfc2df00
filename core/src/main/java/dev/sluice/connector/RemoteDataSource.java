package dev.sluice.connector;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.Backoff;
import dev.sluice.jdbc.ConnectionLimiter;
import dev.sluice.jdbc.ConnectionRefusedException;
import dev.sluice.jdbc.JdbcConnectionConfig;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.sql.SqlDialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A remote database: its connection settings, its client and its cached metadata. */
public final class RemoteDataSource {
  private static final String IDENTIFY_ACTION = "identify the server";

  private final ConnectorFactory factory;
  private final ConnectorOptions options;
  private final JdbcConnectionConfig endpoint;
  private final JdbcConnectionPool connectionPool;
  private final CachingRemoteMetadata metadata = new CachingRemoteMetadata(this);
  private volatile @Nullable JdbcClient client;

  RemoteDataSource(
      ConnectorFactory factory,
      String label,
      ConnectorOptions options,
      JdbcConnectionPool connectionPool) {
    this.connectionPool = connectionPool;
    this.factory = factory;
    this.options = options;
    this.endpoint = factory.createConnectionConfig(label, options);
  }

  public ConnectorFactory getFactory() {
    return factory;
  }

  public ConnectorOptions getOptions() {
    return options;
  }

  public JdbcConnectionConfig getConnectionConfig() {
    return endpoint;
  }

  public CachingRemoteMetadata getMetadata() {
    return metadata;
  }

  public JdbcClient getClient() {
    JdbcClient currentClient = client;
    if (currentClient == null) {
      JdbcClient newClient =
          runRequired(() ->
              connectionPool.withConnection(
                  endpoint,
                  IDENTIFY_ACTION,
                  connection -> factory.createClient(connection, options)));
      currentClient =
          newClient.needsLoginDefaults()
              ? runRequired(() ->
                  connectionPool.runUnpooled(
                      endpoint,
                      IDENTIFY_ACTION,
                      () ->
                          newClient.withLoginDefaults(endpoint, connectionPool.getClassLoaders())))
              : newClient;
      client = currentClient;
    }
    return currentClient;
  }

  public SqlDialect getDialect() {
    return getClient().getDialect();
  }

  /** Returns whether one statement can read the tables of this source and of {@code other}. */
  public boolean isSameDatabase(RemoteDataSource other) {
    return endpoint.equals(other.endpoint);
  }

  public JdbcConnectionPool getConnectionPool() {
    return connectionPool;
  }

  public ConnectionLimiter getLimiter() {
    return connectionPool.getLimiter(endpoint, options.getMaxConnections());
  }

  /** Reads the key and the comment of {@code table}, whose name is {@code schema.name}. */
  public TableDetails readTableDetails(String schema, String name, RemoteTableHandle table) {
    JdbcClient currentClient = getClient();
    return readCatalog(
        "read the key of " + table.name(),
        connection -> currentClient.readTableDetails(connection, schema, name, table));
  }

  public List<String> listViews(String schema) {
    JdbcClient currentClient = getClient();
    return readCatalog(
        "list the views of " + schema, connection -> currentClient.listViews(connection, schema));
  }

  /**
   * Returns why several connections could not read {@code tables} in one snapshot at present. An
   * empty result is only a prediction: the proof is repeated when the snapshot is taken.
   */
  public Optional<String> findSerialReadReason(List<RemoteTableHandle> tables) {
    return switch (getClient().getSnapshotScope()) {
      case STATEMENT -> Optional.of("each statement has its own snapshot");
      case EXPORTED -> Optional.empty();
      case VERIFIED ->
          runEstimate("check for commits", connection -> probeVerifier(connection, tables))
              .orElse(Optional.of("the server's commits could not be checked"));
    };
  }

  private Optional<String> probeVerifier(Connection connection, List<RemoteTableHandle> tables)
      throws SQLException {
    SnapshotVerifier verifier = getClient().getSnapshotVerifier().orElseThrow();
    try {
      verifier.findStablePosition(connection, tables);
      return Optional.empty();
    } catch (SnapshotVerifier.UnverifiedSnapshotException e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  /** Queries the source's catalog. */
  <T> T readCatalog(String action, JdbcConnectionPool.ConnectionCallback<T> work) {
    ReadTransaction transaction = getClient().planCatalogRead();
    return runRequired(() -> runInTransaction(transaction, action, work));
  }

  /** Runs users' views or queries, in a transaction that cannot write. */
  <T> T runReadOnly(String action, JdbcConnectionPool.ConnectionCallback<T> work) {
    ReadTransaction transaction = getClient().planReadOnlyTransaction();
    return runRequired(() -> runInTransaction(transaction, action, work));
  }

  /**
   * As {@link #runReadOnly}, for an estimate. It cannot change a query's result, so its failure
   * must not fail the query.
   *
   * @return empty if {@code work} fails, or if no connection is available now
   */
  <T> Optional<T> runEstimate(String action, JdbcConnectionPool.ConnectionCallback<T> work) {
    ReadTransaction transaction =
        getClient().planLockTimeoutTransaction(getLimiter().hasPinnedPermit());
    try {
      return runWithPermit(false, () -> runInTransaction(transaction, action, work));
    } catch (SluiceException e) {
      if (Thread.currentThread().isInterrupted()) {
        throw e;
      }
      System.getLogger(RemoteDataSource.class.getName())
          .log(System.Logger.Level.INFO, "Planning without an estimate. " + e.getRawMessage());
      return Optional.empty();
    }
  }

  /** Runs {@code work} on a new connection that has none of the session settings of reads. */
  public <T> T useWriteConnection(Function<Connection, T> work) {
    JdbcConnectionConfig writeConfig =
        new JdbcConnectionConfig(
            endpoint.label(),
            endpoint.url(),
            endpoint.driver(),
            endpoint.properties(),
            factory.getWriteSessionSql(options),
            endpoint.fallback());
    return runRequired(() -> {
      Connection connection = connectionPool.borrow(writeConfig);
      try {
        return work.apply(connection);
      } finally {
        connectionPool.close(writeConfig, connection);
      }
    });
  }

  private <T> T runInTransaction(
      ReadTransaction transaction, String action, JdbcConnectionPool.ConnectionCallback<T> work) {
    return connectionPool.withConnection(
        endpoint,
        action,
        connection -> {
          transaction.open(connection);
          T result = work.apply(connection);
          transaction.close(connection);
          return result;
        });
  }

  private <T> T runRequired(Supplier<T> work) {
    return runWithPermit(true, work).orElseThrow();
  }

  private <T> Optional<T> runWithPermit(boolean required, Supplier<T> work) {
    ConnectionLimiter limiter = getLimiter();
    Backoff backoff = new Backoff();
    try {
      while (true) {
        Optional<ConnectionLimiter.Permit> permit = limiter.acquireForMetadata(required);
        try {
          return permit.map(grantedPermit -> work.get());
        } catch (ConnectionRefusedException e) {
          limiter.reportRefusal();
          if (!backoff.awaitRetry()) {
            throw e;
          }
        } finally {
          permit.ifPresent(ConnectionLimiter.Permit::close);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new SluiceException(
          ErrorCondition.OPERATION_CANCELED,
          "The query was cancelled while it waited for a connection to " + endpoint.label() + ".");
    }
  }
}
