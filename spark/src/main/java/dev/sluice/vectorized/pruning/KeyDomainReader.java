package dev.sluice.vectorized.pruning;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.domain.Domain;
import dev.sluice.domain.FileColumnStats;
import dev.sluice.domain.ValueRange;
import dev.sluice.dynamicfilter.DynamicFilter;
import dev.sluice.env.SluiceEnv;
import dev.sluice.ir.Relation;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlWriter;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeInput;
import dev.sluice.vectorized.RowInput;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** Queries the keys of a creation side, unless they are known to prune no file. */
final class KeyDomainReader {
  private static final double MIN_WIDE_FILE_COVERAGE = 0.9;
  private static final double MAX_WIDE_FILE_RATIO = 0.95;
  private static final int SAMPLE_KEY_COUNT = 2_000;

  private static final String MATCHES_ALL_REASON =
      "the same keys matched every file in an earlier query";

  /** The hash codes of ineffective key queries, with the reasons. A collision prevents pruning. */
  private static final class IneffectiveQueryCache {
    private final Cache<List<Object>, String> reasons =
        Caffeine.newBuilder().maximumSize(10_000).build();
  }

  /** The inputs of a creation side, and their total number of rows. */
  record Inputs(List<FileInput> fileInputs, List<RowInput> rowInputs, long rowCount) {}

  private final KeyQueryRunner runner;
  private final StoredRelations storedRelations;
  private final Map<List<Object>, List<InternalRow>> rowsByQuery = new HashMap<>();
  private final IdentityHashMap<RowInput, Integer> rowHashes = new IdentityHashMap<>();
  private final Cache<List<Object>, String> ineffectiveQueries =
      SluiceEnv.get()
          .getApplicationService(IneffectiveQueryCache.class, IneffectiveQueryCache::new)
          .reasons;

  KeyDomainReader(KeyQueryRunner runner, StoredRelations storedRelations) {
    this.runner = runner;
    this.storedRelations = storedRelations;
  }

  /**
   * Returns the domain of {@code keys}, for files with the statistics {@code stats}.
   *
   * @throws UnsupportedPushdownException with the reason why the keys are not used
   */
  Domain readDomain(
      JoinKeys keys, Inputs inputs, ScalarType columnType, List<FileColumnStats> stats) {
    Relation bounds = keys.projectBounds();
    List<Object> cacheKey =
        List.of(
            DuckDbDialect.writeSql(bounds).hashCode(),
            List.of(keys.lower() == null, keys.upper() == null, keys.nullSafe()),
            inputs.fileInputs.hashCode(),
            inputs.rowInputs.stream()
                .map(input -> rowHashes.computeIfAbsent(input, RowInput::hashRows))
                .toList(),
            stats.hashCode());
    String reason = ineffectiveQueries.getIfPresent(cacheKey);
    if (reason != null) {
      throw new UnsupportedPushdownException(reason);
    }
    try {
      Domain domain =
          queryDomain(
              KeyQuery.create(keys, bounds, inputs.rowCount, columnType, stats),
              inputs,
              columnType,
              stats);
      if (stats.stream().allMatch(domain::overlaps)) {
        ineffectiveQueries.put(cacheKey, MATCHES_ALL_REASON);
      }
      return domain;
    } catch (UnsupportedPushdownException e) {
      ineffectiveQueries.put(cacheKey, e.getReason());
      throw e;
    } catch (NativeEngineException e) {
      // The join may never evaluate the key that failed. If it does, it fails too.
      throw new UnsupportedPushdownException("the query for the keys failed");
    }
  }

  private Domain queryDomain(
      KeyQuery query, Inputs inputs, ScalarType columnType, List<FileColumnStats> stats) {
    new SqlWriter(DuckDbDialect.INSTANCE).requireExact(query.relation());
    UnsupportedPushdownException.throwUnless(
        storedRelations.storeUnrepeatableNodes(
            query.relation(),
            (node, schema) ->
                collectRows(
                    writeLimit(DuckDbDialect.writeSql(node), KeyQuery.MAX_ROW_COUNT + 1),
                    schema,
                    node,
                    inputs)),
        "a second run of the other side could return other keys, and its rows cannot be stored");
    Relation relation = storedRelations.substitute(query.relation());
    String sql = DuckDbDialect.writeSql(relation);
    // A few keys are likely to match all wide files, and the engine stops after those keys.
    if (inputs.rowCount > DynamicFilter.SAMPLE_ROW_COUNT && !hasNarrowFiles(stats)) {
      String sampleSql = query.writeSql(writeLimit(sql, SAMPLE_KEY_COUNT));
      List<InternalRow> rows = collectRows(sampleSql, query.getSchema(), relation, inputs);
      Domain sampleDomain = query.createDomain(rows, columnType);
      if (KeyQuery.countKeys(rows) < SAMPLE_KEY_COUNT) {
        return sampleDomain;
      }
      UnsupportedPushdownException.throwUnless(
          !stats.stream().allMatch(sampleDomain::overlaps),
          "a sample of the keys already matches every file");
    }
    List<InternalRow> rows = collectRows(query.writeSql(sql), query.getSchema(), relation, inputs);
    UnsupportedPushdownException.throwUnless(
        rows.size() <= KeyQuery.MAX_ROW_COUNT,
        "the other side has more than " + KeyQuery.MAX_ROW_COUNT + " distinct keys");
    return query.createDomain(rows, columnType);
  }

  /** Runs {@code sql} once for the fragment, with only the inputs that {@code relation} scans. */
  private List<InternalRow> collectRows(
      String sql, StructType schema, Relation relation, Inputs inputs) {
    List<String> names = relation.collectTableNames();
    List<NativeInput> scannedInputs = new ArrayList<>(storedRelations.getInputs());
    scannedInputs.addAll(inputs.fileInputs);
    scannedInputs.addAll(inputs.rowInputs);
    scannedInputs.removeIf(input -> !names.contains(input.name()));
    // The other inputs' names identify their rows.
    return rowsByQuery.computeIfAbsent(
        List.of(sql, inputs.fileInputs), key -> runner.collectRows(sql, schema, scannedInputs));
  }

  private static String writeLimit(String sql, int rowCount) {
    return "SELECT * FROM (" + sql + ") LIMIT " + rowCount;
  }

  /** Returns false if nearly all files would match any key within the range of the column. */
  private static boolean hasNarrowFiles(List<FileColumnStats> stats) {
    double totalWidth =
        stats.stream()
            .filter(FileColumnStats::isBounded)
            .map(FileColumnStats::range)
            .reduce(ValueRange::span)
            .map(ValueRange::estimateWidth)
            .orElse(0.0);
    long wideFileCount =
        stats.stream()
            .filter(FileColumnStats::mayContainValue)
            .filter(file -> file.range().estimateWidth() > MIN_WIDE_FILE_COVERAGE * totalWidth)
            .count();
    return (double) wideFileCount <= MAX_WIDE_FILE_RATIO * stats.size();
  }
}
