package dev.sluice.bench.engine;

import dev.sluice.bench.data.BenchmarkDatabase;
import dev.sluice.bench.data.DatabaseType;
import dev.sluice.bench.data.DeltaTable;
import dev.sluice.bench.data.Table;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The settings and setup statements that distinguish the Spark engines. */
record SparkEngineConfig(EngineKind kind, BenchmarkDatabase source, EngineOptions options) {
  private static final int CORE_COUNT = Runtime.getRuntime().availableProcessors();
  private static final int EXECUTOR_MEGABYTES = 3072;

  Map<String, String> createSettings(Path tempDirectory) {
    Map<String, String> settings = new HashMap<>();
    settings.put("spark.master", "local[*]");
    if (options.executorCount() > 0) {
      addExecutors(settings);
    }
    options.s3Copy().ifPresent(copy -> settings.putAll(copy.getSparkSettings()));
    settings.put("spark.log.level", "WARN");
    settings.put("spark.ui.enabled", "false");
    settings.put("spark.local.dir", tempDirectory.toString());
    settings.put("spark.sql.warehouse.dir", tempDirectory.resolve("warehouse").toString());
    settings.put("spark.sql.shuffle.partitions", String.valueOf(2 * CORE_COUNT));
    settings.put("spark.sql.codegen.cache.maxEntries", "2000");
    source.getAllDatabases().forEach(database -> addCatalog(settings, database));
    List<String> extensions = new ArrayList<>();
    if (!source.deltaTables().isEmpty() || source.schema().isSyncSource()) {
      extensions.add("io.delta.sql.DeltaSparkSessionExtension");
      settings.put(
          "spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog");
      settings.put("spark.databricks.delta.snapshotPartitions", String.valueOf(CORE_COUNT));
      settings.put(
          "spark.sql.sources.parallelPartitionDiscovery.parallelism", String.valueOf(CORE_COUNT));
    }
    if (kind == EngineKind.SLUICE) {
      extensions.add("dev.sluice.SluiceExtensions");
      settings.put("spark.sluice.home", tempDirectory.resolve("home").toString());
    }
    settings.put("spark.sql.extensions", String.join(",", extensions));
    return settings;
  }

  private void addExecutors(Map<String, String> settings) {
    int executorCount = options.executorCount();
    settings.put(
        "spark.master", "local-cluster[%d,1,%d]".formatted(executorCount, EXECUTOR_MEGABYTES));
    settings.put("spark.executor.memory", EXECUTOR_MEGABYTES + "m");
    settings.put("spark.cores.max", String.valueOf(executorCount));
    settings.put("spark.scheduler.minRegisteredResourcesRatio", "1");
  }

  private void addCatalog(Map<String, String> settings, BenchmarkDatabase database) {
    String catalogKey = "spark.sql.catalog." + source.getCatalogName(database);
    settings.put(catalogKey + ".url", database.getUrl());
    settings.put(catalogKey + ".user", database.server().getUser());
    settings.put(catalogKey + ".password", database.server().getPassword());
    if (kind == EngineKind.SLUICE) {
      settings.put(catalogKey, "dev.sluice.ForeignCatalog");
      return;
    }
    settings.put(catalogKey, "org.apache.spark.sql.execution.datasources.v2.jdbc.JDBCTableCatalog");
    boolean isTuned = kind != EngineKind.UNTUNED;
    if (isTuned) {
      settings.put(catalogKey + ".fetchsize", "10000");
      settings.put(catalogKey + ".pushDownJoin", "true");
      settings.put("spark.sql.optimizer.datasourceV2JoinPushdown", "true");
    }
    if (database.databaseType() == DatabaseType.MARIADB) {
      // Spark selects its MySQL dialect only for jdbc:mysql: URLs.
      String url = database.getUrl().replace("jdbc:mariadb:", "jdbc:mysql:");
      settings.put(catalogKey + ".url", isTuned ? url + "?permitMysqlScheme&sslMode=disable" : url);
      settings.put(
          catalogKey + ".driver", isTuned ? "org.mariadb.jdbc.Driver" : "com.mysql.cj.jdbc.Driver");
    }
  }

  List<String> createSetupStatements() throws SQLException {
    List<String> statements = new ArrayList<>();
    if (source.optionalServer().isPresent()) {
      statements.add("USE db." + source.getNamespace());
    }
    statements.add("CREATE SCHEMA " + DeltaTable.SCHEMA);
    source.deltaTables().forEach(table -> statements.addAll(createDeltaTableStatements(table)));
    for (Table table : source.schema().getTables()) {
      if (source.isDeltaTable(table.name()) || source.optionalServer().isEmpty()) {
        continue;
      }
      if (kind == EngineKind.LOCAL) {
        statements.addAll(createParquetCopyStatements(table.name()));
      } else if (kind == EngineKind.TUNED && table.partitionColumn().isPresent()) {
        statements.add(formatPartitionedView(table.name(), table.partitionColumn().get()));
      } else if (source.secondaryDatabaseByTable().containsKey(table.name())) {
        statements.add(
            "CREATE TEMPORARY VIEW %s AS TABLE %s"
                .formatted(table.name(), source.getQualifiedName(table.name())));
      }
    }
    return statements;
  }

  private List<String> createParquetCopyStatements(String table) {
    Path directory = source.directory().resolve("parquet").resolve(table);
    String path = escapePath(directory);
    String createViewSql =
        "CREATE TEMPORARY VIEW %s USING parquet OPTIONS (path '%s')".formatted(table, path);
    String copySql =
        "INSERT OVERWRITE DIRECTORY '%s' USING parquet TABLE %s".formatted(path, table);
    return Files.exists(directory.resolve("_SUCCESS"))
        ? List.of(createViewSql)
        : List.of(copySql, createViewSql);
  }

  private String formatPartitionedView(String table, String column) throws SQLException {
    return """
    CREATE TEMPORARY VIEW %1$s AS SELECT * FROM db.%2$s.%1$s
    WITH (partitionColumn '%3$s', lowerBound %4$s, upperBound %5$s, numPartitions %6$d)\
    """
        .formatted(
            table,
            source.getNamespace(),
            column,
            source.queryFirstColumn("SELECT min(" + column + ") FROM " + table).getFirst(),
            source.queryFirstColumn("SELECT max(" + column + ") FROM " + table).getFirst(),
            CORE_COUNT);
  }

  private List<String> createDeltaTableStatements(DeltaTable table) {
    String createTableSql =
        "CREATE TABLE %s USING delta LOCATION '%s'"
            .formatted(
                table.getQualifiedName(),
                options
                    .s3Copy()
                    .map(copy -> copy.getLocation(table))
                    .orElse(escapePath(table.getDirectory(source))));
    List<String> statements = new ArrayList<>();
    if (table.readsGenerator() && !table.exists(source)) {
      statements.add(table.formatGeneratorView(source));
    }
    statements.add(
        table.exists(source) ? createTableSql : createTableSql + " AS " + table.sourceQuery());
    statements.add(
        "CREATE TEMPORARY VIEW %s AS TABLE %s".formatted(table.name(), table.getQualifiedName()));
    return statements;
  }

  private static String escapePath(Path directory) {
    return directory.toString().replace("\\", "\\\\").replace("'", "\\'");
  }
}
