package dev.sluice.vectorized.duckdb;

import dev.sluice.sql.SqlLiterals;
import dev.sluice.vectorized.NativeChunk;
import dev.sluice.vectorized.NativeEngineException;
import dev.sluice.vectorized.NativeFile;
import dev.sluice.vectorized.NativeMetrics;
import dev.sluice.vectorized.NativeSession;
import dev.sluice.vectorized.arrow.HeapChunk;
import dev.sluice.vectorized.arrow.InputBatch;
import dev.sluice.vectorized.cache.FileLease;
import dev.sluice.vectorized.cache.LocalFile;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.PrimitiveIterator;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.arrow.c.ArrowArrayStream;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.util.AutoCloseables;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecificInternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.TaskCompletionListener;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBResultSet;
import org.jspecify.annotations.Nullable;

/** A session on one connection. Its names are temporary views and tables. */
final class DuckDbSession implements NativeSession {
  private static final int BATCH_ROW_COUNT = 4096;
  private static final String STREAM_NAME = "sluice_input_stream";
  private static final Pattern GLOB_CHARACTER = Pattern.compile("[*?\\[]");

  private final DuckDbDatabase.Lease database;
  private final DuckDBConnection connection;
  private final FileLease files;
  private final EngineCalls calls;
  private final BufferAllocator allocator;
  private @Nullable ArrowReader openResult;
  private long spilledBytes;

  DuckDbSession(
      DuckDbDatabase.Lease database,
      FileLease files,
      ExecutorService executor,
      BufferAllocator allocator) {
    this.database = database;
    this.connection = database.getConnection();
    this.files = files;
    this.allocator = allocator;
    this.calls =
        new EngineCalls(executor, database, this::releaseResources, this::sampleSpilledBytes);
    TaskContext task = TaskContext.get();
    if (task != null) {
      task.addTaskCompletionListener((TaskCompletionListener) context -> close());
    }
  }

  @Override
  public List<String> getLocalPaths(List<NativeFile> nativeFiles, Set<String> columnNames) {
    List<LocalFile> localFiles =
        calls.callOnThisThread(() -> files.acquire(nativeFiles, columnNames, calls::checkActive));
    localFiles.forEach(database::checkUnchanged);
    return localFiles.stream().map(file -> escapeGlob(file.path())).toList();
  }

  @Override
  public void defineQuery(String name, String sql) {
    runStatement(() -> {
      DuckDbDatabase.execute(connection, "CREATE TEMP VIEW " + quoteName(name) + " AS " + sql);
      return name;
    });
  }

  @Override
  public void defineRows(String name, StructType schema, Iterator<InternalRow> rows) {
    defineTable(name, schema, () -> copyRows(schema, rows), rows);
  }

  @Override
  public void defineChunks(String name, StructType schema, Iterator<NativeChunk> chunks) {
    defineTable(
        name,
        schema,
        () -> chunks.hasNext() ? (HeapChunk) chunks.next() : new HeapChunk.Builder(schema).build(),
        chunks);
  }

  /** A table gives the optimizer a row count and statistics, and can spill. */
  private void defineTable(
      String name, StructType schema, Supplier<HeapChunk> nextChunk, Iterator<?> source) {
    String prefix = "CREATE TEMP TABLE " + quoteName(name) + " AS";
    do {
      HeapChunk chunk = nextChunk.get();
      String sql = prefix + " SELECT * FROM " + STREAM_NAME;
      runStatement(() -> copyBatch(createBatch(schema, chunk), sql));
      prefix = "INSERT INTO " + quoteName(name);
    } while (source.hasNext());
  }

  @Override
  public void defineLongs(String name, List<String> columnNames, List<long[]> columns) {
    StructType schema = new StructType();
    for (String columnName : columnNames) {
      schema = schema.add(columnName, DataTypes.LongType);
    }
    InternalRow row = new SpecificInternalRow(schema);
    PrimitiveIterator.OfInt rowIndexes = IntStream.range(0, columns.get(0).length).iterator();
    defineRows(
        name,
        schema,
        new Iterator<>() {
          @Override
          public boolean hasNext() {
            return rowIndexes.hasNext();
          }

          @Override
          public InternalRow next() {
            int rowIndex = rowIndexes.nextInt();
            for (int ordinal = 0; ordinal < columns.size(); ordinal++) {
              row.setLong(ordinal, columns.get(ordinal)[rowIndex]);
            }
            return row;
          }
        });
  }

  @Override
  public List<List<Object>> queryMetadata(String sql) {
    return runStatement(() -> {
      try (Statement statement = connection.createStatement();
          ResultSet result = statement.executeQuery(sql)) {
        int columnCount = result.getMetaData().getColumnCount();
        List<List<Object>> rows = new ArrayList<>();
        while (result.next()) {
          List<Object> row = new ArrayList<>();
          for (int column = 1; column <= columnCount; column++) {
            row.add(result.getObject(column));
          }
          rows.add(row);
        }
        return rows;
      }
    });
  }

  @Override
  public Iterator<NativeChunk> executeToChunks(String sql, StructType schema) {
    ArrowReader reader =
        runStatement(() -> {
          try (Statement statement = connection.createStatement()) {
            DuckDBResultSet result = (DuckDBResultSet) statement.executeQuery(sql);
            openResult = (ArrowReader) result.arrowExportStream(allocator, BATCH_ROW_COUNT);
            return openResult;
          }
        });
    return new ChunkIterator(reader, schema);
  }

  @Override
  public Configuration getHadoopConfiguration() {
    return files.getHadoopConfiguration();
  }

  @Override
  public NativeMetrics getMetrics() {
    return new NativeMetrics(spilledBytes, files.getDownloadedBytes(), files.getCacheHitBytes());
  }

  @Override
  public void close() {
    calls.close();
  }

  private void releaseResources() throws IOException {
    try (files) {
      closeResult();
    }
  }

  private void sampleSpilledBytes() {
    spilledBytes = Math.max(spilledBytes, database.getSpilledBytes());
  }

  /** A failure of {@code rows} is Spark's own, and propagates unchanged. */
  private HeapChunk copyRows(StructType schema, Iterator<InternalRow> rows) {
    HeapChunk.Builder builder = calls.callOnThisThread(() -> new HeapChunk.Builder(schema));
    while (!builder.isFull() && rows.hasNext()) {
      InternalRow row = rows.next();
      try {
        builder.append(row);
      } catch (RuntimeException | OutOfMemoryError e) {
        throw calls.convertFailure(e);
      }
    }
    return builder.build();
  }

  private InputBatch createBatch(StructType schema, HeapChunk chunk) throws IOException {
    InputBatch batch = new InputBatch(schema, chunk, allocator);
    try {
      batch.copyChunk();
      return batch;
    } catch (Throwable e) {
      AutoCloseables.close(e, batch);
      throw e;
    }
  }

  /** The stream owns {@code batch}, and the connection owns the stream once it is registered. */
  private String copyBatch(InputBatch batch, String sql) throws SQLException {
    try (ArrowArrayStream stream = ArrowArrayStream.allocateNew(allocator)) {
      Data.exportArrayStream(allocator, batch, stream);
      try {
        connection.registerArrowStream(STREAM_NAME, stream);
      } finally {
        stream.release();
      }
    }
    DuckDbDatabase.execute(connection, sql);
    return sql;
  }

  /** A connection has at most one streaming result. */
  private <T> T runStatement(Callable<T> statement) {
    return calls.callEngine(() -> {
      closeResult();
      return statement.call();
    });
  }

  private void closeResult() throws IOException {
    ArrowReader reader = openResult;
    openResult = null;
    if (reader != null) {
      reader.close();
    }
  }

  private static String quoteName(String name) {
    return SqlLiterals.quoteIdentifier(name, "\"");
  }

  private static String escapeGlob(Path path) {
    String text = path.toString().replace(File.separatorChar, '/');
    String escaped = GLOB_CHARACTER.matcher(text).replaceAll("[$0]");
    // The engine splits a pattern at each backslash, and reads a pattern with no match as a path.
    if (!escaped.equals(text) && (text.contains("\\") || new File(escaped).exists())) {
      throw new NativeEngineException("The engine cannot read the path " + path + ".");
    }
    return escaped;
  }

  private final class ChunkIterator implements Iterator<NativeChunk> {
    private final ArrowReader reader;
    private final StructType schema;
    private @Nullable NativeChunk nextChunk;
    private boolean finished;

    ChunkIterator(ArrowReader reader, StructType schema) {
      this.reader = reader;
      this.schema = schema;
    }

    @Override
    public boolean hasNext() {
      if (nextChunk == null && !finished) {
        nextChunk = calls.callEngine(this::readChunk).orElse(null);
        finished = nextChunk == null;
      }
      return !finished;
    }

    @Override
    public NativeChunk next() {
      if (!hasNext()) {
        throw new NoSuchElementException();
      }
      NativeChunk chunk = Objects.requireNonNull(nextChunk);
      nextChunk = null;
      return chunk;
    }

    /** After a failure the result is closed, so that it cannot continue with a batch missing. */
    private Optional<NativeChunk> readChunk() throws IOException {
      if (!reader.equals(openResult)) {
        throw new NativeEngineException("The result is closed.");
      }
      NativeChunk chunk = null;
      try {
        if (reader.loadNextBatch()) {
          chunk = HeapChunk.copyOf(reader.getVectorSchemaRoot(), schema);
        }
        return Optional.ofNullable(chunk);
      } finally {
        if (chunk == null) {
          closeResult();
        }
      }
    }
  }
}
