package dev.sluice.bench.data;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A Delta table of a workload. Spark engines also resolve its unqualified name, which shadows any
 * table of that name in the database.
 *
 * @param sourceQuery the query that populates the table, with one file for each partition
 * @param isGenerated whether {@code sourceQuery} reads {@link TpchRelationProvider} instead of a
 *     database
 */
public record DeltaTable(String name, String sourceQuery, boolean isGenerated) {
  /** The schema of the Delta tables in every engine. */
  public static final String SCHEMA = "spark_catalog.lake";

  private static final String GENERATOR_VIEW = "generated_rows";

  public DeltaTable(String name, String sourceQuery) {
    this(name, sourceQuery, false);
  }

  /** Returns the TPC-H {@code table}, which is generated without a database. */
  public static DeltaTable ofTpch(String table) {
    return new DeltaTable(table, "TABLE " + GENERATOR_VIEW, true);
  }

  /** Returns a table whose {@code query} reads generated tables that precede it in the workload. */
  public static DeltaTable derivedFromTpch(String name, String query) {
    return new DeltaTable(name, query, true);
  }

  /**
   * Returns a copy of the PostgreSQL {@code table}, split into files by the partitioning {@code
   * hint}.
   */
  public static DeltaTable copyOf(String table, String hint) {
    return new DeltaTable(table, "SELECT /*+ %s */ * FROM db.public.%s".formatted(hint, table));
  }

  public String getQualifiedName() {
    return SCHEMA + "." + name;
  }

  public boolean readsGenerator() {
    return sourceQuery.endsWith(GENERATOR_VIEW);
  }

  /** Returns the statement that defines the view that a generated table's query reads. */
  public String formatGeneratorView(BenchmarkDatabase source) {
    return "CREATE OR REPLACE TEMPORARY VIEW %s USING %s OPTIONS (`table` '%s', scale '%s')"
        .formatted(GENERATOR_VIEW, TpchRelationProvider.class.getName(), name, source.scale());
  }

  public Path getDirectory(BenchmarkDatabase source) {
    return source.directory().resolve(isGenerated ? "delta-generated" : "delta").resolve(name);
  }

  public boolean exists(BenchmarkDatabase source) {
    return Files.exists(getFirstCommitFile(source));
  }

  /** Returns the data files of the first version, which is the only one. */
  public List<Path> listDataFiles(BenchmarkDatabase source) throws IOException {
    try (MappingIterator<JsonNode> actions =
        new ObjectMapper()
            .readerFor(JsonNode.class)
            .readValues(getFirstCommitFile(source).toFile())) {
      return actions.readAll().stream()
          .filter(action -> action.has("add"))
          .map(action -> getDirectory(source).resolve(action.at("/add/path").asText()))
          .toList();
    }
  }

  private Path getFirstCommitFile(BenchmarkDatabase source) {
    return getDirectory(source).resolve("_delta_log").resolve("0".repeat(20) + ".json");
  }
}
