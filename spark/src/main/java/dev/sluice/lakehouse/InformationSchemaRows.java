package dev.sluice.lakehouse;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import dev.sluice.interop.ParallelTasks;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.interop.TableTasks;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.connector.catalog.SupportsNamespaces;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.catalog.DeltaTableV2;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Computes the rows of information_schema. A row maps column names to values, and omits NULLs. A
 * table is opened only if its names match {@code filter} and a required column is in its metadata.
 */
record InformationSchemaRows(
    LakehouseLayout lakehouse, NameFilter filter, Set<String> requiredColumns) {
  private static final Logger LOG = LoggerFactory.getLogger(InformationSchemaRows.class);
  private static final int MAX_THREADS = 8;
  private static final String TABLE_NAME_COLUMNS =
      "table_catalog STRING, table_schema STRING, table_name STRING, ";
  private static final Set<String> TABLE_METADATA_COLUMNS =
      Set.of("comment", "created", "last_altered", "error");

  enum Relation {
    COLUMNS(TABLE_NAME_COLUMNS + ColumnAttributes.COLUMNS),
    SCHEMATA(
        "catalog_name STRING, schema_name STRING, schema_owner STRING, comment STRING, error STRING"),
    TABLES(
        TABLE_NAME_COLUMNS
            + "table_type STRING, is_insertable_into STRING, table_owner STRING, comment STRING, created TIMESTAMP,"
            + " last_altered TIMESTAMP, data_source_format STRING, storage_path STRING, error STRING"),
    VIEWS(
        TABLE_NAME_COLUMNS
            + "view_definition STRING, check_option STRING, is_updatable STRING, is_insertable_into STRING, error STRING");

    private final String columnsDdl;

    Relation(String columnsDdl) {
      this.columnsDdl = columnsDdl;
    }

    String getTableName() {
      return name().toLowerCase(Locale.ROOT);
    }

    StructType getSchema() {
      return StructType.fromDDL(columnsDdl);
    }
  }

  List<Map<String, Object>> listRows(Relation relation) {
    return switch (relation) {
      case SCHEMATA ->
          lakehouse.listSchemas().stream()
              .flatMap(schema -> describeSchema(schema).stream())
              .toList();
      case TABLES ->
          Collections.disjoint(requiredColumns, TABLE_METADATA_COLUMNS)
              ? listEntries().stream().map(this::summarizeTable).toList()
              : ParallelTasks.map(listEntries(), MAX_THREADS, this::describeTable);
      case VIEWS ->
          ParallelTasks.map(
              listEntries().stream().filter(Entry::isView).toList(),
              MAX_THREADS,
              this::describeView);
      case COLUMNS ->
          ParallelTasks.map(listEntries(), MAX_THREADS, this::describeColumns).stream()
              .flatMap(List::stream)
              .toList();
    };
  }

  private List<Entry> listEntries() {
    List<Entry> entries = new ArrayList<>();
    for (String schema : lakehouse.listSchemas()) {
      if (filter.mayMatch(Map.of("table_catalog", lakehouse.name(), "table_schema", schema))) {
        catchError(
            schema,
            () ->
                entries.addAll(
                    lakehouse.listEntries(
                        lakehouse.requireSchema(new String[] {schema}),
                        table -> filter.mayMatch(createNames(schema, table)))));
      }
    }
    return entries;
  }

  private Optional<Map<String, Object>> describeSchema(String schema) {
    Map<String, Object> row =
        new HashMap<>(Map.of("catalog_name", lakehouse.name(), "schema_name", schema));
    if (!filter.mayMatch(row)) {
      return Optional.empty();
    }
    if (requiredColumns.contains("comment") || requiredColumns.contains("error")) {
      catchError(
              schema,
              () ->
                  putComment(
                      row,
                      new NamespaceOperations(lakehouse)
                          .describeSchema(new String[] {schema})
                          .get(SupportsNamespaces.PROP_COMMENT)))
          .ifPresent(message -> row.put("error", message));
    }
    return Optional.of(row);
  }

  /** Returns the values that the listing of the schema provides. */
  private Map<String, Object> summarizeTable(Entry entry) {
    Map<String, Object> row = createNames(entry);
    row.putAll(
        switch (entry.kind()) {
          case DELTA ->
              Map.of(
                  "table_type",
                  "BASE TABLE",
                  "data_source_format",
                  "DELTA",
                  "storage_path",
                  entry.directory().toString());
          case JDBC -> Map.of("table_type", "FOREIGN", "data_source_format", "JDBC");
          case VIEW -> Map.of("table_type", "VIEW");
        });
    row.put("is_insertable_into", entry.isView() ? "NO" : "YES");
    return row;
  }

  private Map<String, Object> describeTable(Entry entry) {
    Map<String, Object> row = summarizeTable(entry);
    catchError(
            entry.directory(),
            () -> {
              switch (entry.kind()) {
                case DELTA -> {
                  Snapshot snapshot = loadSnapshot(entry);
                  putComment(row, snapshot.metadata().description());
                  snapshot
                      .metadata()
                      .createdTime()
                      .foreach(millis -> row.put("created", Instant.ofEpochMilli((Long) millis)));
                  row.put("last_altered", Instant.ofEpochMilli(snapshot.timestamp()));
                }
                case JDBC ->
                    putComment(
                        row, JdbcTableDefinition.read(lakehouse, entry.directory()).comment());
                case VIEW -> putComment(row, ViewDefinition.read(lakehouse, entry).comment());
              }
            })
        .ifPresent(message -> row.put("error", message));
    return row;
  }

  private Map<String, Object> describeView(Entry view) {
    Map<String, Object> row = createNames(view);
    row.putAll(Map.of("check_option", "NONE", "is_updatable", "NO", "is_insertable_into", "NO"));
    catchError(
            view.directory(),
            () -> {
              String sql = ViewDefinition.read(lakehouse, view).query().sql();
              row.put(
                  "view_definition",
                  CredentialScrubber.ofArguments().withStatement(sql).scrub(sql));
            })
        .ifPresent(message -> row.put("error", message));
    return row;
  }

  /** Returns no rows for a table that cannot be opened. */
  private List<Map<String, Object>> describeColumns(Entry entry) {
    List<Map<String, Object>> rows = new ArrayList<>();
    catchError(
        entry.directory(),
        () -> {
          switch (entry.kind()) {
            case DELTA -> {
              Metadata metadata = loadSnapshot(entry).metadata();
              rows.addAll(
                  ColumnAttributes.describeColumns(
                      metadata.schema(), ScalaConverters.toJavaList(metadata.partitionColumns())));
            }
            case JDBC ->
                rows.addAll(
                    ColumnAttributes.describeColumns(
                        new JdbcTable(lakehouse, entry).getRelation().schema(), List.of()));
            case VIEW ->
                rows.addAll(ColumnAttributes.describeColumns(readViewSchema(entry), List.of()));
          }
        });
    rows.forEach(row -> row.putAll(createNames(entry)));
    return rows;
  }

  /** The stored columns of a view with schema evolution may be out of date. */
  private StructType readViewSchema(Entry view) {
    ViewDefinition definition = ViewDefinition.read(lakehouse, view);
    return definition.schemaMode().endsWith("EVOLUTION")
        ? SparkSession.active()
            .table(ViewDefinition.toTableIdentifier(lakehouse, view).quotedString())
            .schema()
        : definition.query().parseSchema();
  }

  private Snapshot loadSnapshot(Entry entry) {
    Snapshot snapshot =
        ((DeltaTableV2) SneakyThrows.call(() -> DeltaLakehouseCatalog.loadEntry(lakehouse, entry)))
            .initialSnapshot();
    if (snapshot.version() < 0) {
      throw new SluiceException(
          ErrorCondition.CORRUPT_METADATA,
          "Cannot read a commit of the table in " + entry.directory() + ".");
    }
    return snapshot;
  }

  /**
   * Runs {@code read}, and returns the message of its error: one object must not fail the query.
   */
  private static Optional<String> catchError(Object subject, Runnable read) {
    try {
      read.run();
      return Optional.empty();
    } catch (Exception e) {
      TableTasks.rethrowIfCancelled(SparkSession.active(), e);
      String message = TableTasks.formatError(e);
      LOG.warn("information_schema is incomplete for {}: {}", subject, message);
      return Optional.of(message);
    }
  }

  private Map<String, Object> createNames(Entry entry) {
    return createNames(entry.directory().getParent().getName(), entry.directory().getName());
  }

  private Map<String, Object> createNames(String schema, String table) {
    return new HashMap<>(
        Map.of("table_catalog", lakehouse.name(), "table_schema", schema, "table_name", table));
  }

  private static void putComment(Map<String, Object> row, @Nullable String comment) {
    if (comment != null && !comment.isEmpty()) {
      row.put("comment", comment);
    }
  }
}
