package dev.sluice.bench.engine;

import dev.sluice.bench.data.S3Copy;
import java.util.List;
import java.util.Optional;

/**
 * How an engine is started. Only Spark engines use {@code executorCount} and {@code s3Copy}.
 *
 * @param executorCount the number of executor processes, each with one core; 0 for local mode
 * @param s3Copy replaces the Delta tables on the local disk
 */
public record EngineOptions(List<String> jvmOptions, int executorCount, Optional<S3Copy> s3Copy) {
  public static final EngineOptions DEFAULT = new EngineOptions(List.of(), 0, Optional.empty());
}
