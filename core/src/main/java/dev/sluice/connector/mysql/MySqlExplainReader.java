package dev.sluice.connector.mysql;

import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.RemotePlan;
import dev.sluice.jdbc.JdbcQueryRunner;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Estimates a statement's cost from EXPLAIN, which lists each SELECT's tables in join order. */
final class MySqlExplainReader {
  private static final Set<String> SCAN_TYPES =
      Set.of("ALL", "hash_ALL", "index", "range", "hash_range");

  /** Finding a row in an index takes about as long as scanning this many rows. */
  private static final double LOOKUP_COST = 3;

  /** A secondary index that lacks a column leads to a random page of the table for each row. */
  private static final double SECONDARY_LOOKUP_COST = 10;

  /** Ranges of a table with fewer rows would divide the subsequent lookups unevenly. */
  private static final double MIN_SCAN_ROW_COUNT = 1_000;

  /**
   * One table's access method.
   *
   * @param rowCount the rows that the server reads for each row of the preceding tables
   * @param selectivity the fraction of those rows that satisfy the predicates
   */
  private record Access(
      int selectId,
      boolean isCorrelated,
      String alias,
      boolean isScan,
      boolean usesSecondaryIndex,
      double rowCount,
      double selectivity) {}

  private MySqlExplainReader() {}

  static RemotePlan readPlan(Connection connection, String sql, PlannerHint hint, boolean mariaDb)
      throws SQLException {
    String settings =
        hint == PlannerHint.EXHAUSTIVE_JOIN_ORDER
            ? "SET STATEMENT optimizer_prune_level = 0 FOR "
            : "";
    String explain = mariaDb ? settings + "EXPLAIN EXTENDED " : "EXPLAIN FORMAT=TRADITIONAL ";
    Map<Integer, List<Access>> selects =
        JdbcQueryRunner.queryRows(connection, explain + sql, MySqlExplainReader::readAccess)
            .stream()
            .filter(access -> !access.isCorrelated())
            .collect(Collectors.groupingBy(Access::selectId));
    double cost = 0;
    List<RemotePlan.SerialScan> scans = new ArrayList<>();
    for (List<Access> joinOrder : selects.values()) {
      double selectCost = estimateCost(joinOrder);
      cost += selectCost;
      joinOrder.stream()
          .filter(access -> access.rowCount() >= MIN_SCAN_ROW_COUNT)
          .findFirst()
          .filter(access -> access.isScan() && !access.alias().startsWith("<"))
          .ifPresent(access -> scans.add(new RemotePlan.SerialScan(access.alias(), selectCost)));
    }
    return new RemotePlan(cost, List.copyOf(scans));
  }

  private static Access readAccess(ResultSet row) throws SQLException {
    String key = row.getString("key");
    return new Access(
        row.getInt("id"),
        String.valueOf(row.getString("select_type")).matches("(DEPENDENT|LATERAL) .*"),
        String.valueOf(row.getString("table")),
        SCAN_TYPES.contains(String.valueOf(row.getString("type"))),
        key != null
            && !key.equals("PRIMARY")
            && !key.startsWith("#")
            && !String.valueOf(row.getString("Extra")).matches(".*Using index(;.*)?"),
        row.getDouble("rows"),
        row.getDouble("filtered") / 100);
  }

  private static double estimateCost(List<Access> joinOrder) {
    double cost = 0;
    double outerRowCount = 1;
    for (Access access : joinOrder) {
      double rowCost =
          access.usesSecondaryIndex() ? SECONDARY_LOOKUP_COST : access.isScan() ? 1 : LOOKUP_COST;
      // With a join buffer, one scan serves many outer rows.
      cost += rowCost * access.rowCount() * (access.isScan() ? 1 : outerRowCount);
      outerRowCount = Math.max(1, outerRowCount * access.rowCount() * access.selectivity());
    }
    return cost;
  }
}
