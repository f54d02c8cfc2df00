package dev.sluice.jdbc;

import java.time.Duration;

/** {@code max_connections}, or for a time the lower number that the server has accepted. */
final class ConnectionLimit {
  private static final Duration REDUCED_LIMIT_TTL = Duration.ofMinutes(1);

  private int maxConnections = Integer.MAX_VALUE;
  private int acceptedConnections = Integer.MAX_VALUE;
  private long reducedAtNanos;

  void setMaxConnections(int maxConnections) {
    this.maxConnections = maxConnections;
  }

  int get() {
    return System.nanoTime() - reducedAtNanos >= REDUCED_LIMIT_TTL.toNanos()
        ? maxConnections
        : Math.min(maxConnections, acceptedConnections);
  }

  /** Records that the server refused the last of {@code connectionCount} connections. */
  void reduceBelow(int connectionCount) {
    acceptedConnections = Math.max(1, Math.min(get(), connectionCount) - 1);
    reducedAtNanos = System.nanoTime();
  }
}
