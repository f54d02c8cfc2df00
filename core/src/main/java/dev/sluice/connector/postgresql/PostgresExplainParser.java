package dev.sluice.connector.postgresql;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.sluice.connector.JdbcClient;
import dev.sluice.connector.RemotePlan;
import java.sql.SQLException;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/** Reads the output of {@code EXPLAIN (FORMAT JSON)}. */
final class PostgresExplainParser {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final Set<String> LOOKUP_NODE_TYPES =
      Set.of("Index Scan", "Index Only Scan", "Bitmap Heap Scan", "Memoize");

  /** The row counts of these nodes are unreliable estimates, unlike those of a table. */
  private static final Set<String> DERIVED_NODE_TYPES =
      Set.of("Aggregate", "Group", "WindowAgg", "CTE Scan");

  private static final Set<String> SCAN_NODE_TYPES =
      Set.of("Seq Scan", "Index Scan", "Index Only Scan", "Bitmap Heap Scan");

  /** The planner's cost of scanning and filtering a typical row, with its share of a page. */
  private static final double ROW_COST = 0.03;

  private PostgresExplainParser() {}

  static JdbcClient.PlanEstimate parseEstimate(String json) throws SQLException {
    JsonNode rootNode = parseRootNode(json);
    return new JdbcClient.PlanEstimate(
        rootNode.path("Plan Rows").asDouble(),
        getCost(rootNode),
        hasNestedLoopOverAggregate(rootNode));
  }

  static RemotePlan parsePlan(String json) throws SQLException {
    JsonNode rootNode = parseRootNode(json);
    // The partitions of a table have its alias and a number.
    Map<String, Double> scanCosts =
        findSerialScans(rootNode)
            .collect(
                Collectors.toMap(
                    scan -> scan.alias().replaceFirst("_\\d+$", ""),
                    RemotePlan.SerialScan::cost,
                    Double::sum));
    return new RemotePlan(
        getCost(rootNode) / ROW_COST,
        scanCosts.entrySet().stream()
            .map(scan -> new RemotePlan.SerialScan(scan.getKey(), scan.getValue()))
            .toList());
  }

  private static JsonNode parseRootNode(String json) throws SQLException {
    try {
      return JSON.readTree(json).path(0).path("Plan");
    } catch (JsonProcessingException e) {
      throw new SQLException(
          "Cannot parse the server's EXPLAIN output: " + e.getOriginalMessage(), "HY000", e);
    }
  }

  /**
   * Parallel workers run everything below a Gather node. An aggregate's cost counts for the scan
   * that it reads, because it is proportional to that scan's rows.
   */
  private static Stream<RemotePlan.SerialScan> findSerialScans(JsonNode node) {
    JsonNode scan = getNodeType(node).equals("Aggregate") ? node.path("Plans").path(0) : node;
    if (SCAN_NODE_TYPES.contains(getNodeType(scan))) {
      return Stream.of(
          new RemotePlan.SerialScan(scan.path("Alias").asText(), getCost(node) / ROW_COST));
    }
    return getNodeType(node).startsWith("Gather")
        ? Stream.empty()
        : StreamSupport.stream(node.path("Plans").spliterator(), false)
            .flatMap(PostgresExplainParser::findSerialScans);
  }

  private static double getCost(JsonNode node) {
    return node.path("Total Cost").asDouble();
  }

  /**
   * Returns whether a nested loop evaluates an equality for every pair of rows, with an aggregate
   * in one input.
   */
  private static boolean hasNestedLoopOverAggregate(JsonNode node) {
    JsonNode inputs = node.path("Plans");
    boolean comparesPairs =
        getNodeType(node).equals("Nested Loop")
            && node.path("Join Filter").asText().contains(" = ")
            && !LOOKUP_NODE_TYPES.contains(getNodeType(inputs.path(inputs.size() - 1)));
    if (comparesPairs
        && node.findValuesAsText("Node Type").stream().anyMatch(DERIVED_NODE_TYPES::contains)) {
      return true;
    }
    return StreamSupport.stream(inputs.spliterator(), false)
        .anyMatch(PostgresExplainParser::hasNestedLoopOverAggregate);
  }

  private static String getNodeType(JsonNode node) {
    return node.path("Node Type").asText();
  }
}
