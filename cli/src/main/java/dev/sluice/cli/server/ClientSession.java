package dev.sluice.cli.server;

import com.google.common.cache.CacheBuilder;
import com.google.protobuf.ByteString;
import dev.sluice.cli.script.ScriptStatement;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** One client's Spark session, its prepared statements, its unread results and its operations. */
final class ClientSession {
  private static final int MAX_CACHED_STATEMENTS = 256;
  private static final int MAX_UNREAD_RESULTS = 256;

  /** A statement that is analyzed, or has run if it is a command, and whose result is unread. */
  record UnreadResult(ScriptStatement statement, Dataset<Row> dataset, BatchEncoder encoder) {}

  private final String token = ServerPassword.generateSecret();
  private final SparkSession spark;
  private final String schedulerPool;
  private final ErrorTranslator errors;
  private final Map<ByteString, PreparedQuery> preparedQueries =
      createLruMap(MAX_CACHED_STATEMENTS);
  private final Map<String, UnreadResult> unreadResults = createLruMap(MAX_UNREAD_RESULTS);
  private final Map<String, Operation> operations = new ConcurrentHashMap<>();
  private volatile long lastActivityNanos = System.nanoTime();
  private volatile @Nullable String closeReason;

  ClientSession(SparkSession spark, String schedulerPool, ErrorTranslator errors) {
    this.spark = spark;
    this.schedulerPool = schedulerPool;
    this.errors = errors;
  }

  private static <K, V> Map<K, V> createLruMap(int maxSize) {
    return CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(maxSize).<K, V>build().asMap();
  }

  String getToken() {
    return token;
  }

  SparkSession getSpark() {
    return spark;
  }

  String getSchedulerPool() {
    return schedulerPool;
  }

  ErrorTranslator getErrors() {
    return errors;
  }

  Map<ByteString, PreparedQuery> getPreparedQueries() {
    return preparedQueries;
  }

  Map<String, UnreadResult> getUnreadResults() {
    return unreadResults;
  }

  /** Runs {@code action} as an operation of the current call. */
  <T> T runOperation(Function<Operation, T> action) {
    try (Operation operation = startOperation(UUID.randomUUID().toString())) {
      return operation.run(() -> action.apply(operation));
    }
  }

  /** The caller must close the operation. */
  Operation startOperation(String id) {
    Operation operation = new Operation(this, id);
    operations.put(id, operation);
    String reason = closeReason;
    if (reason != null) {
      operation.cancel(reason);
    }
    return operation;
  }

  void removeOperation(String id) {
    recordActivity();
    operations.remove(id);
  }

  /**
   * Cancels a result that is unread or being sent. Returns false if there is none with {@code id}.
   */
  boolean cancelResult(String id) {
    boolean wasUnread = unreadResults.remove(id) != null;
    Operation operation = operations.get(id);
    if (operation != null) {
      operation.cancel(Operation.CANCELED_BY_CLIENT);
    }
    return wasUnread || operation != null;
  }

  void recordActivity() {
    lastActivityNanos = System.nanoTime();
  }

  boolean isIdleFor(Duration timeout) {
    return operations.isEmpty() && System.nanoTime() - lastActivityNanos > timeout.toNanos();
  }

  void close(String reason) {
    closeReason = reason;
    operations.values().forEach(operation -> operation.cancel(reason));
    // Spark's thread pools may retain a session, through the thread-locals that they inherited.
    preparedQueries.clear();
    unreadResults.clear();
  }

  /** All sessions share one cache, in which CACHE TABLE's data would outlive a temporary view. */
  void uncacheTemporaryViews() {
    if (!spark.sharedState().cacheManager().isEmpty()) {
      CollectionConverters.asJava(spark.sessionState().catalog().getTempViewNames())
          .forEach(spark.catalog()::dropTempView);
    }
  }
}
