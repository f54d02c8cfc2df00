package dev.sluice.bench.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import java.util.zip.CRC32;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ExplainMode;
import org.jspecify.annotations.Nullable;

/**
 * The main class of a Spark engine. Receives settings, then responds to each request with its
 * result or an error message.
 */
final class SparkWorker {
  private static @Nullable Dataset<Row> lastQuery;

  private SparkWorker() {}

  public static void main(String[] arguments) {
    try {
      serveRequests(
          new ObjectChannel(SocketChannel.open(UnixDomainSocketAddress.of(arguments[0]))));
    } catch (Throwable e) { // Spark's non-daemon threads must not keep this JVM alive.
      System.err.println(ExceptionUtils.getStackTrace(e));
      System.exit(1);
    }
  }

  private static void serveRequests(ObjectChannel channel) throws IOException {
    SparkSession.Builder builder = SparkSession.builder();
    // A system property, such as one from --conf, overrides the benchmark's own setting.
    ((Map<?, ?>) channel.receive())
        .forEach((key, value) ->
            builder.config((String) key, System.getProperty((String) key, (String) value)));
    SparkSession spark = builder.getOrCreate();
    while (true) {
      channel.send(handleRequest(spark, (QueryRequest) channel.receive()));
    }
  }

  private static Object handleRequest(SparkSession spark, QueryRequest request) {
    try {
      if (request.mode() != QueryRequest.Mode.LAST_PLAN) {
        lastQuery = spark.sql(request.sql());
      }
      return consumeResult(Objects.requireNonNull(lastQuery), request.mode());
    } catch (Exception e) {
      System.err.println(ExceptionUtils.getStackTrace(e));
      return ExceptionUtils.getRootCauseMessage(e);
    }
  }

  private static ResultRows consumeResult(Dataset<Row> query, QueryRequest.Mode mode) {
    return switch (mode) {
      case COLLECT ->
          new ResultRows(
              List.of(query.columns()),
              query.collectAsList().stream()
                  .map(row -> IntStream.range(0, row.size()).mapToObj(row::get).toList())
                  .toList());
      case LAST_PLAN ->
          new ResultRows(
              List.of("plan"),
              List.of(
                  List.of(
                      query.queryExecution().explainString(ExplainMode.fromString("formatted")))));
      case DISCARD -> {
        query.write().format("noop").mode("overwrite").save();
        yield ResultRows.EMPTY;
      }
      case CHECKSUM -> {
        // Computed on the RDD, so that it cannot be pushed down.
        long[] sums =
            query
                .toJavaRDD()
                .map(row -> new long[] {1, computeCrc32(row.mkString("|"))})
                .fold(new long[2], (a, b) -> new long[] {a[0] + b[0], a[1] + b[1]});
        yield new ResultRows(List.of("count", "checksum"), List.of(List.of(sums[0], sums[1])));
      }
    };
  }

  private static long computeCrc32(String text) {
    CRC32 crc = new CRC32();
    crc.update(text.getBytes(UTF_8));
    return crc.getValue();
  }
}
