package dev.sluice.connector;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.cost.ColumnOrigin;
import dev.sluice.cost.StatisticsProvider;
import dev.sluice.cost.TableStatistics;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcConnectionPool;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Caches a source's metadata. A table's columns are queried for each statement, so that a change is
 * detected immediately. Statistics and plans are cached until the columns or the table's size
 * change, or their TTL expires.
 */
public final class CachingRemoteMetadata implements StatisticsProvider {
  private static final Duration CACHE_TTL = Duration.ofMinutes(1);

  /**
   * The planning time of a small query. Describing a table again within it only adds a round trip.
   */
  private static final Duration RECENT_DESCRIPTION_TTL = Duration.ofMillis(100);

  private static final int MAX_ENTRIES = 20_000;
  private static final String NAME_PART =
      "(?:[\\p{L}_][\\p{L}\\p{N}_]*+|\"[^\"`\\\\;]++\"|`[^\"`\\\\;]++`)";
  private static final Pattern TABLE_NAME =
      Pattern.compile(NAME_PART + "(?:\\." + NAME_PART + ")?");

  private final RemoteDataSource source;
  private final Cache<List<String>, List<String>> caseSensitiveNames = createCache();
  private final Cache<String, JdbcClient.TableDescription> descriptions =
      Caffeine.newBuilder().expireAfterAccess(Duration.ofHours(1)).maximumSize(MAX_ENTRIES).build();
  private final Cache<String, Boolean> recentDescriptions =
      Caffeine.newBuilder()
          .expireAfterWrite(RECENT_DESCRIPTION_TTL)
          .maximumSize(MAX_ENTRIES)
          .build();

  /** Planning one query requests the same estimate many times, and each failure may be slow. */
  private final Cache<Object, Boolean> failedEstimates =
      Caffeine.newBuilder().expireAfterWrite(Duration.ofSeconds(5)).maximumSize(100).build();

  private final Cache<RemoteTableHandle, TableStatistics> statistics = createCache();
  private final Cache<List<Object>, OptionalDouble> sampledDistinctCounts = createCache();
  private final Cache<String, Optional<JdbcClient.PlanEstimate>> planEstimates = createSqlCache();
  private final Cache<String, Optional<RemotePlan>> plans = createSqlCache();
  private final Cache<String, List<String>> sampledValues = createSqlCache();

  CachingRemoteMetadata(RemoteDataSource source) {
    this.source = source;
  }

  private static <K, V> Cache<K, V> createCache() {
    return Caffeine.newBuilder().expireAfterWrite(CACHE_TTL).maximumSize(MAX_ENTRIES).build();
  }

  private static <V> Cache<String, V> createSqlCache() {
    return Caffeine.newBuilder()
        .expireAfterWrite(CACHE_TTL)
        .maximumWeight(8 << 20)
        .<String, V>weigher((sql, value) -> sql.length())
        .build();
  }

  public List<String> listSchemas() {
    JdbcClient client = source.getClient();
    return source.readCatalog("list the schemas", client::listSchemas);
  }

  public List<String> listTables(String schema) {
    JdbcClient client = source.getClient();
    return source.readCatalog(
        "list the tables of " + schema, connection -> client.listTables(connection, schema));
  }

  public List<String> listBaseTables(String schema) {
    JdbcClient client = source.getClient();
    return source.readCatalog(
        "list the tables of " + schema, connection -> client.listBaseTables(connection, schema));
  }

  /** Returns the case-sensitive name of the schema {@code name}. */
  public Optional<String> findSchema(String name) {
    return resolveName(name, listSchemas());
  }

  /**
   * Finds a table by its exact name, or else by the only name that differs from it in case alone.
   */
  public Optional<RemoteTableHandle> findTable(String catalog, String schema, String name) {
    List<String> requestedName = List.of(schema, name);
    Optional<RemoteTableHandle> table = describeTable(catalog, requestedName);
    if (table.isEmpty()) {
      table =
          Optional.ofNullable(caseSensitiveNames.getIfPresent(requestedName))
              .flatMap(resolvedName -> describeTable(catalog, resolvedName));
    }
    if (table.isEmpty()) {
      Optional<List<String>> resolvedName =
          findSchema(schema)
              .flatMap(schemaName ->
                  resolveName(name, listTables(schemaName))
                      .map(matchedName -> List.of(schemaName, matchedName)));
      resolvedName.ifPresent(matchedName -> caseSensitiveNames.put(requestedName, matchedName));
      table = resolvedName.flatMap(matchedName -> describeTable(catalog, matchedName));
    }
    return table;
  }

  private Optional<RemoteTableHandle> describeTable(String catalog, List<String> nameParts) {
    JdbcClient client = source.getClient();
    if (nameParts.stream().anyMatch(namePart -> namePart.isEmpty() || namePart.indexOf(0) >= 0)) {
      return Optional.empty();
    }
    return findBySqlName(
        catalog + "." + String.join(".", nameParts),
        client.formatTableName(nameParts.get(0), nameParts.get(1)));
  }

  /** Returns the table that {@code sql} names in the source's own SQL. */
  private Optional<RemoteTableHandle> findBySqlName(String name, String sql) {
    return fetchDescription(name, sql)
        .map(description -> new RemoteTableHandle(name, sql, description.columns()));
  }

  private Optional<JdbcClient.TableDescription> fetchDescription(String name, String sql) {
    JdbcClient client = source.getClient();
    Optional<JdbcClient.TableDescription> currentDescription =
        source.readCatalog("describe " + name, connection -> client.describeTable(connection, sql));
    currentDescription.ifPresent(description -> {
      recentDescriptions.put(sql, true);
      JdbcClient.TableDescription previous = descriptions.asMap().put(sql, description);
      if (previous != null && previous.statisticsVersion() != description.statisticsVersion()) {
        invalidateEstimates(new RemoteTableHandle(name, sql, description.columns()));
      }
    });
    return currentDescription;
  }

  /**
   * Resolves {@code text}, a FROM item in the source's own SQL: a table, or a query in parentheses
   * with an alias.
   */
  public RemoteTableHandle resolveFromItem(String name, String text) {
    String sql = text.strip();
    if (!TABLE_NAME.matcher(sql).matches()) {
      return describeQuery(name, "SELECT * FROM " + sql);
    }
    return findBySqlName(name, sql)
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.TABLE_OR_VIEW_NOT_FOUND,
                "Table or view "
                    + sql
                    + " not found on "
                    + source.getConnectionConfig().label()
                    + "."));
  }

  /**
   * Throws if the definition of one of {@code usedColumns} has changed since the query was planned.
   *
   * @param firstRun whether this is the first execution, which may directly follow planning
   * @return the version that the read must still verify, with the table locked
   */
  public Optional<TableVersion> checkUnchanged(
      RemoteTableHandle table, Set<String> usedColumns, boolean firstRun) {
    if (table.isQuery()) {
      return Optional.empty();
    }
    JdbcClient.TableDescription cachedValue = descriptions.getIfPresent(table.sql());
    if (cachedValue != null
        && table.findChangedColumn(usedColumns, cachedValue.columns()).isEmpty()
        && (cachedValue.version().isPresent()
            || (firstRun && recentDescriptions.getIfPresent(table.sql()) != null))) {
      return cachedValue.version().map(version -> version.retainColumns(usedColumns));
    }
    JdbcClient.TableDescription current =
        fetchDescription(table.name(), table.sql())
            .orElse(new JdbcClient.TableDescription(List.of(), 0));
    Optional<String> changedColumn = table.findChangedColumn(usedColumns, current.columns());
    if (changedColumn.isPresent()) {
      throw new SluiceException(
          ErrorCondition.SCHEMA_CHANGED,
          "The column '%s' of %s was changed or dropped after the query was planned. Retry the query."
              .formatted(changedColumn.get(), table.name()));
    }
    return current.version().map(version -> version.retainColumns(usedColumns));
  }

  /** Makes {@link #checkUnchanged} query the source again. */
  public void invalidateDescription(RemoteTableHandle table) {
    descriptions.invalidate(table.sql());
  }

  /** Returns {@code text}, a query in the source's own SQL, as a table. */
  public RemoteTableHandle describeQuery(String name, String text) {
    String query = text.replaceFirst("(?<![;\\s])[;\\s]++\\z", "");
    List<RemoteColumnHandle> columns =
        source.runReadOnly(
            "prepare the query", connection -> source.getClient().describeQuery(connection, query));
    Set<String> columnNames = new HashSet<>();
    for (RemoteColumnHandle column : columns) {
      if (!columnNames.add(column.name())) {
        throw new SluiceException(
            ErrorCondition.COLUMN_ALREADY_EXISTS,
            "The query has two columns named '" + column.name() + "'. Give one of them an alias.");
      }
    }
    return new RemoteTableHandle(name, RemoteTableHandle.parenthesizeQuery(query), columns);
  }

  @Override
  public TableStatistics getStatistics(RemoteTableHandle table) {
    return getOrEstimate(
        statistics,
        table,
        "read the statistics of " + table.name(),
        TableStatistics.UNKNOWN,
        connection -> source.getClient().readStatistics(connection, table));
  }

  private <K, V> V getOrEstimate(
      Cache<K, V> cache,
      K key,
      String action,
      V fallback,
      JdbcConnectionPool.ConnectionCallback<V> work) {
    V cachedValue = cache.getIfPresent(key);
    if (cachedValue != null || failedEstimates.getIfPresent(key) != null) {
      return Objects.requireNonNullElse(cachedValue, fallback);
    }
    Optional<V> estimate = source.runEstimate(action, work);
    estimate.ifPresentOrElse(value -> cache.put(key, value), () -> failedEstimates.put(key, true));
    return estimate.orElse(fallback);
  }

  /**
   * Returns the distinct count of {@code column}, from the statistics or else from the table's
   * first rows.
   */
  @Override
  public OptionalDouble getDistinctCount(RemoteTableHandle table, RemoteColumnHandle column) {
    TableStatistics tableStatistics = getStatistics(table);
    Double distinctCount = tableStatistics.distinctCounts().get(column.name());
    if (distinctCount != null) {
      return OptionalDouble.of(distinctCount);
    }
    // A view or a query may have a high start-up cost, even with a limit.
    return tableStatistics.isBaseTable()
        ? getOrEstimate(
            sampledDistinctCounts,
            List.of(table, column),
            "sample " + table.name(),
            OptionalDouble.empty(),
            connection ->
                OptionalDouble.of(
                    DistinctCountSampler.sampleDistinctCount(
                        connection,
                        source.getDialect(),
                        table,
                        column,
                        tableStatistics.rowCount())))
        : OptionalDouble.empty();
  }

  /** Returns the current page count of each partition; empty if page ranges are unsupported. */
  public List<Long> countPages(RemoteTableHandle table) {
    JdbcClient client = source.getClient();
    if (client.getSnapshotScope() != JdbcClient.SnapshotScope.EXPORTED) {
      return List.of();
    }
    return source
        .runEstimate("measure " + table.name(), connection -> client.countPages(connection, table))
        .orElse(List.of());
  }

  /**
   * Returns the non-NULL values in the first column of {@code sql}, a query on {@code table}, in
   * the source's text format.
   */
  public List<String> queryValues(RemoteTableHandle table, String sql) {
    return source
        .runEstimate(
            "compute the partition boundaries of " + table.name(),
            connection -> JdbcQueryRunner.queryStrings(connection, sql))
        .orElse(List.of())
        .stream()
        .filter(Objects::nonNull)
        .toList();
  }

  /** Returns the first column of {@code sql}, which reads few rows of {@code table}, as text. */
  public List<String> sampleValues(RemoteTableHandle table, String sql) {
    return getOrEstimate(
        sampledValues,
        sql,
        "sample " + table.name(),
        List.of(),
        connection -> JdbcQueryRunner.queryStrings(connection, sql));
  }

  /** Returns whether the table's description has an index on the column, with no round trip. */
  boolean isDescribedAsIndexed(ColumnOrigin origin) {
    return findIndexedColumns(origin.table())
        .filter(columns -> columns.contains(origin.column().name()))
        .isPresent();
  }

  /** Returns whether the cached description of {@code table} lists no indexed column. */
  public boolean isDescribedWithoutIndex(RemoteTableHandle table) {
    return findIndexedColumns(table).filter(Collection::isEmpty).isPresent();
  }

  private Optional<Collection<String>> findIndexedColumns(RemoteTableHandle table) {
    return Optional.ofNullable(descriptions.getIfPresent(table.sql()))
        .map(JdbcClient.TableDescription::indexedColumns);
  }

  /** Returns the source's plan for {@code sql}, which must always have the same {@code hint}. */
  public Optional<RemotePlan> getPlan(String sql, PlannerHint hint) {
    return getOrEstimate(
        plans,
        sql,
        "plan a query",
        Optional.empty(),
        connection -> source.getClient().readPlan(connection, sql, hint));
  }

  /** Returns the source planner's estimate for {@code sql}, if the source provides one. */
  public Optional<JdbcClient.PlanEstimate> explainQuery(String sql) {
    return source.getClient().supportsExplain()
        ? getOrEstimate(
            planEstimates,
            sql,
            "plan a query",
            Optional.empty(),
            connection -> Optional.of(source.getClient().explainQuery(connection, sql)))
        : Optional.empty();
  }

  /**
   * Invalidates the entries of the tables whose full names start with {@code prefix}, ignoring
   * case.
   */
  public void invalidateByPrefix(String prefix) {
    statistics.asMap().keySet().stream()
        .filter(table -> table.name().regionMatches(true, 0, prefix, 0, prefix.length()))
        .toList()
        .forEach(this::invalidateEstimates);
    caseSensitiveNames.invalidateAll();
  }

  private void invalidateEstimates(RemoteTableHandle table) {
    statistics.asMap().keySet().removeIf(key -> key.sql().equals(table.sql()));
    sampledDistinctCounts.asMap().keySet().removeIf(key -> key.contains(table));
    Stream.of(planEstimates, plans, sampledValues)
        .forEach(cache -> cache.asMap().keySet().removeIf(sql -> sql.contains(table.sql())));
  }

  /**
   * Returns {@code requestedName} if {@code names} has it, or else its only case-insensitive match.
   */
  public static Optional<String> resolveName(String requestedName, List<String> names) {
    if (names.contains(requestedName)) {
      return Optional.of(requestedName);
    }
    List<String> matches = names.stream().filter(requestedName::equalsIgnoreCase).toList();
    if (matches.size() > 1) {
      throw new SluiceException(
          ErrorCondition.AMBIGUOUS_REFERENCE,
          "The name '"
              + requestedName
              + "' is ambiguous: the source has "
              + String.join(" and ", matches)
              + ". Use the exact letter case.");
    }
    return matches.stream().findFirst();
  }
}
