package dev.sluice.vectorized.duckdb;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.vectorized.NativeFile;
import dev.sluice.vectorized.NativeSession;
import dev.sluice.vectorized.NativeSessionTestBase;
import dev.sluice.vectorized.NativeSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.ChecksumException;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Test;

class DuckDbSessionTest extends NativeSessionTestBase {
  private static final StructType LONG_SCHEMA = StructType.fromDDL("v BIGINT");
  private static final NativeSettings SMALL_MEMORY = new NativeSettings(48 << 20, 0);
  private static final String LARGE_SORT =
      "SELECT range FROM range(4000000) ORDER BY -range, range + 1, range + 2";

  @Test
  void locksConfigurationAndDisablesExtensions() {
    assertThat(
            executeRows(
                session,
                """
                SELECT name FROM duckdb_settings() WHERE value = 'false' AND name IN (
                  'autoinstall_known_extensions', 'autoload_known_extensions',
                  'allow_community_extensions', 'allow_unsigned_extensions',
                  'allow_persistent_secrets', 'enable_external_access')
                """,
                "name STRING"))
        .hasSize(6);
    assertEngineFails(() -> session.queryMetadata("SET autoload_known_extensions = true"))
        .hasMessageContaining("locked");
    assertEngineFails(() ->
            session.queryMetadata("LOAD '" + tempDirectory.resolve("x.duckdb_extension") + "'"))
        .hasMessageContaining("disabled");
  }

  @Test
  void keepsNamesPrivateToSession() {
    session.defineQuery("t", "SELECT 1 AS v");
    try (NativeSession other = openNativeSession(DEFAULT_SETTINGS, 1)) {
      other.defineQuery("t", "SELECT 2 AS v");

      assertThat(executeRows(other, "SELECT v FROM t", "v INT")).containsExactly("2");
    }
    assertThat(executeRows(session, "SELECT v FROM t", "v INT")).containsExactly("1");
  }

  @Test
  void sharesCoresAmongSessions() {
    String sql = "SELECT current_setting('threads')";
    session.close();
    try (NativeSession whole = openNativeSession(DEFAULT_SETTINGS, 3)) {
      assertThat(queryValue(whole, sql)).isEqualTo("3");
      try (NativeSession _ = openNativeSession(DEFAULT_SETTINGS, 1)) {
        assertThat(queryValue(whole, sql)).isEqualTo("2");
      }
      assertThat(queryValue(whole, sql)).isEqualTo("3");
    }
    try (NativeSession partial = openNativeSession(DEFAULT_SETTINGS, 1)) {
      assertThat(queryValue(partial, sql)).isEqualTo("1");
    }
  }

  @Test
  void raisesErrorThatFollowsFirstBatches() {
    Iterator<ColumnarBatch> batches =
        session.execute("SELECT 9223372036851775807 + range FROM range(4000000)", LONG_SCHEMA);

    assertThat(batches.next().numRows()).isPositive();
    assertEngineFails(() -> batches.forEachRemaining(_ -> {})).hasMessageContaining("Overflow");
    assertEngineFails(batches::hasNext);
  }

  @Test
  void neverEndsResultEarlyAfterNextStatementOrClose() {
    String sql = "SELECT range FROM range(10000000)";
    Iterator<ColumnarBatch> first = session.execute(sql, LONG_SCHEMA);
    Iterator<ColumnarBatch> second = session.execute(sql, LONG_SCHEMA);
    ColumnarBatch batch = second.next();

    assertEngineFails(first::hasNext);
    session.close();
    assertEngineFails(second::hasNext);
    assertThat(batch.column(0).getLong(4095)).isEqualTo(4095);
  }

  @Test
  void spillsAndRemovesFiles() throws Exception {
    Path directory;
    try (DuckDbRuntime runtime = new DuckDbRuntime()) {
      directory = runtime.getDirectory();
      try (NativeSession small = runtime.openSession(SMALL_MEMORY, 1, new Configuration())) {
        assertThat(small.execute(LARGE_SORT, LONG_SCHEMA).next().column(0).getLong(0))
            .isEqualTo(3_999_999);
        assertThat(small.getMetrics().spilledBytes()).isPositive();
      }
      try (Stream<Path> paths = Files.walk(directory)) {
        // The engine keeps a marker in its directory until the database is closed.
        assertThat(paths.filter(Files::isRegularFile))
            .allMatch(path -> path.toString().endsWith("_owner"));
      }
      assertThat(Files.getPosixFilePermissions(directory))
          .isEqualTo(PosixFilePermissions.fromString("rwx------"));
    }
    assertThat(directory).doesNotExist();
  }

  @Test
  void doesNotSpillIfSparkEncryptsLocalFiles() throws Exception {
    try (DuckDbRuntime runtime =
            new DuckDbRuntime(new SparkConf().set("spark.io.encryption.enabled", "true"));
        NativeSession small = runtime.openSession(SMALL_MEMORY, 1, new Configuration())) {
      assertEngineFails(() -> small.execute(LARGE_SORT, LONG_SCHEMA).next())
          .hasMessageContaining("Out of Memory");
      assertThat(runtime.getDirectory()).isEmptyDirectory();
    }
  }

  @Test
  void plansDeepStatementForCallerWithSmallStack() throws Exception {
    String sql = "SELECT v + 1 v FROM (".repeat(900) + "SELECT 0 v" + ")".repeat(900);
    FutureTask<String> result = new FutureTask<>(() -> queryValue(session, sql));

    new Thread(null, result, "small-stack", 160 << 10).start();

    assertThat(result.get()).isEqualTo("900");
  }

  @Test
  void readsOnlyTheFileWhoseNameHasGlobCharacters() throws IOException {
    Path other = writeParquet("other", "SELECT 1 AS v");
    Path own = writeParquet("own", "SELECT 2 AS v");
    Path directory = Files.createDirectories(tempDirectory.resolve("v=9/k=[a]'? é"));
    Files.copy(other, Files.createDirectory(directory.resolveSibling("k=a'b é")).resolve("a"));
    Files.copy(other, directory.resolve("a"));

    for (String name :
        List.of("*", "**", "?", "[a]", "[!b]", "{a,b}", "b','a", "a#b", "%61", "~")) {
      Path file = Files.copy(own, directory.resolve(name));
      assertThat(readFile(session, describeFile(file))).as(name).containsExactly("2");
    }
  }

  @Test
  void rejectsPathThatTheEngineCouldResolveToOtherFiles() throws IOException {
    Path own = writeParquet("own", "SELECT 2 AS v");
    Path backslashPattern = Files.copy(own, own.resolveSibling("a\\*"));
    Path pattern = Files.copy(own, own.resolveSibling("*"));
    Files.copy(own, own.resolveSibling("[*]"));

    for (Path path : List.of(own.getParent(), backslashPattern, pattern)) {
      assertEngineFails(() -> readFile(session, describeFile(path)));
    }
  }

  @Test
  void verifiesChecksumsOfRequestedColumnsAfterEachWrite() throws IOException {
    Path path =
        writeParquet("t", "SELECT int(id) AS v, -id AS w, int(id) AS x FROM range(1, 30001)");
    NativeFile file = describeFile(path);
    assertThat(session.getLocalPaths(List.of(file), Set.of("v", "w"))).hasSize(1);
    byte[] content = Files.readAllBytes(path);
    content[content.length / 2] ^= 1;
    FileTime modificationTime = Files.getLastModifiedTime(path);

    Files.write(path, content);
    Files.setLastModifiedTime(path, modificationTime);

    assertThat(readFile(session, file)).hasSize(30_000);
    assertEngineFails(() -> session.getLocalPaths(List.of(file), Set.of("v", "W")))
        .hasCauseInstanceOf(ChecksumException.class);
  }

  @Test
  void rejectsMissingTruncatedAndModifiedFiles() throws IOException {
    Path path = writeParquet("t", "SELECT 1234567 AS v");
    NativeFile file = describeFile(path);
    byte[] content = Files.readAllBytes(path);
    content[10] ^= 1;

    Files.write(path, content);
    Files.setLastModifiedTime(path, FileTime.fromMillis(file.modificationTime() + 1));
    assertEngineFails(() -> readFile(session, file)).hasCauseInstanceOf(ChecksumException.class);
    Files.write(path, new byte[8]);
    assertEngineFails(() -> readFile(session, file)).hasMessageContaining("has 8 bytes");
    Files.delete(path);
    assertEngineFails(() -> readFile(session, file)).hasCauseInstanceOf(NoSuchFileException.class);
  }

  @Test
  void neverUsesFooterOfFileThatWasOverwrittenWithinOneSecond() throws IOException {
    Path path = tempDirectory.resolve("t.parquet");
    Files.write(path, Files.readAllBytes(writeParquet("old", "SELECT 1 AS v")));
    Files.setLastModifiedTime(path, FileTime.fromMillis(1_000_100));
    assertThat(readFile(session, describeFile(path))).containsExactly("1");

    Files.write(path, Files.readAllBytes(writeParquet("new", "SELECT 2 AS v")));
    Files.setLastModifiedTime(path, FileTime.fromMillis(1_000_200));

    assertEngineFails(() -> readFile(session, describeFile(path)));
    try (NativeSession next = openNativeSession(DEFAULT_SETTINGS, 1)) {
      assertThat(readFile(next, describeFile(path))).containsExactly("2");
    }
  }

  private static List<String> readFile(NativeSession session, NativeFile file) {
    String scan = formatScan(session.getLocalPaths(List.of(file), Set.of("v")));
    return executeRows(session, "SELECT v FROM " + scan + " WHERE v > 0", "v INT");
  }
}
