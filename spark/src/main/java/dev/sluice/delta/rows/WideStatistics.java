package dev.sluice.delta.rows;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.sluice.delta.stats.FileStats;
import java.io.IOException;
import java.util.Map;
import org.apache.spark.sql.delta.actions.AddFile;

/**
 * Marks a file's statistics as including deleted rows. Delta's commands run Spark jobs for that,
 * and the method of its AddFile rounds a decimal bound to a double in Delta 4.4.
 */
final class WideStatistics {
  private static final String NULL_COUNT = "nullCount";
  private static final String TIGHT_BOUNDS = "tightBounds";
  private static final String TIGHT_STATS = "tightStats";
  private static final ObjectMapper JSON =
      JsonMapper.builder().enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS).build();

  private WideStatistics() {}

  /** {@code statistics} are those of {@code file}, which must have a row count. */
  static String widenStatistics(AddFile file, String statistics) throws IOException {
    ObjectNode root = parseStatistics(statistics);
    boolean hasTightStatsFlag = root.hasNonNull(TIGHT_STATS);
    boolean hasTightBoundsFlag = root.hasNonNull(TIGHT_BOUNDS);
    if (root.path(hasTightBoundsFlag ? TIGHT_BOUNDS : TIGHT_STATS).asBoolean(false)) {
      long rowCount = FileStats.parseRowCount(file);
      replaceCounts(root.path(NULL_COUNT), rowCount - file.numDeletedRecords(), rowCount);
    }
    if (hasTightStatsFlag) {
      root.put(TIGHT_STATS, false);
    }
    if (hasTightBoundsFlag || !hasTightStatsFlag) {
      root.put(TIGHT_BOUNDS, false);
    }
    return JSON.writeValueAsString(root);
  }

  /** Keeps the text of the bounds, because no numeric type represents every decimal and -0.0. */
  private static ObjectNode parseStatistics(String statistics) throws IOException {
    ObjectNode root = JSON.createObjectNode();
    try (JsonParser parser = JSON.createParser(statistics)) {
      parser.nextToken();
      for (String name = parser.nextFieldName(); name != null; name = parser.nextFieldName()) {
        if (parser.nextToken().isStructStart() && !name.equals(NULL_COUNT)) {
          int startOffset = (int) parser.currentTokenLocation().getCharOffset();
          int endOffset = (int) parser.skipChildren().currentLocation().getCharOffset();
          root.putRawValue(name, new RawValue(statistics.substring(startOffset, endOffset)));
        } else {
          root.set(name, JSON.readTree(parser));
        }
      }
    }
    return root;
  }

  /** In wide statistics, the null count of a column without values includes the deleted rows. */
  private static void replaceCounts(JsonNode counts, long oldCount, long newCount) {
    for (Map.Entry<String, JsonNode> field : counts.properties()) {
      if (field.getValue().isIntegralNumber() && field.getValue().asLong() == oldCount) {
        field.setValue(JSON.getNodeFactory().numberNode(newCount));
      } else {
        replaceCounts(field.getValue(), oldCount, newCount);
      }
    }
  }
}
