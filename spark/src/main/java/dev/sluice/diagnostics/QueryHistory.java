package dev.sluice.diagnostics;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** The running statements of all sessions, and the latest finished ones that fit the limits. */
final class QueryHistory {
  private final long maxStatements;
  private final long maxBytes;
  private final AtomicLong lastId = new AtomicLong();

  /** The size that {@link #totalBytes} counts for each record, oldest first. */
  private final Map<StatementRecord, Long> sizes = new LinkedHashMap<>();

  private long totalBytes;

  QueryHistory(long maxStatements, long maxBytes) {
    this.maxStatements = maxStatements;
    this.maxBytes = maxBytes;
  }

  long allocateId() {
    return lastId.incrementAndGet();
  }

  synchronized void addRecord(StatementRecord statement) {
    sizes.putIfAbsent(statement, 0L);
    updateRecord(statement);
  }

  synchronized void removeRecord(StatementRecord statement) {
    Long size = sizes.remove(statement);
    if (size != null) {
      totalBytes -= size;
    }
  }

  /** Applies the limits after {@code statement} has grown or finished, if it is in the history. */
  synchronized void updateRecord(StatementRecord statement) {
    Long previousSize = sizes.get(statement);
    if (previousSize == null) {
      return;
    }
    long size = statement.estimateSize();
    sizes.put(statement, size);
    totalBytes += size - previousSize;
    Iterator<Map.Entry<StatementRecord, Long>> entries = sizes.entrySet().iterator();
    while ((sizes.size() > maxStatements || totalBytes > maxBytes) && entries.hasNext()) {
      Map.Entry<StatementRecord, Long> entry = entries.next();
      if (!entry.getKey().isRunning()) {
        totalBytes -= entry.getValue();
        entries.remove();
      }
    }
  }

  synchronized List<StatementRecord.Snapshot> listStatements() {
    return sizes.keySet().stream().map(StatementRecord::takeSnapshot).toList();
  }
}
