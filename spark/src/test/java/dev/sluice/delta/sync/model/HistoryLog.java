package dev.sluice.delta.sync.model;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.commons.lang3.StringUtils;

/** The statements of one history, and how often each scenario and each kind of commit occurred. */
final class HistoryLog {
  private static final int MAX_LINE_LENGTH = 240;

  private final List<String> lines = new CopyOnWriteArrayList<>();
  private final Map<String, Integer> eventCounts = new ConcurrentHashMap<>();

  void addLine(String line) {
    lines.add(StringUtils.abbreviate(line, MAX_LINE_LENGTH));
  }

  void addEvent(String event) {
    addLine("-- " + event);
    eventCounts.merge(event, 1, Integer::sum);
  }

  Map<String, Integer> getEventCounts() {
    return eventCounts;
  }

  @Override
  public String toString() {
    return String.join("\n", lines);
  }
}
