package dev.sluice.connector;

import dev.sluice.ir.Field;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.jdbc.JdbcQueryRunner;
import dev.sluice.sql.SqlDialect;
import dev.sluice.sql.SqlWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Estimates a column's distinct count from the first rows of its table. */
final class DistinctCountSampler {
  private static final int SAMPLE_ROW_COUNT = 20_000;

  /** A sample whose ratio of distinct values to rows is lower is assumed to contain every value. */
  private static final double MAX_SATURATED_RATIO = 0.1;

  private DistinctCountSampler() {}

  static double sampleDistinctCount(
      Connection connection,
      SqlDialect dialect,
      RemoteTableHandle table,
      RemoteColumnHandle column,
      double rowCount)
      throws SQLException {
    Field value = new Field(0, "value", column.type());
    Relation firstRows =
        new Relation.Limit(
            new Relation.Table(table.withColumns(List.of(column)), List.of(value)),
            0,
            SAMPLE_ROW_COUNT);
    String values = SqlWriter.writeStatement(dialect, firstRows, PartitionRange.FULL_TABLE);
    String sql = "SELECT COUNT(DISTINCT s.value), COUNT(*) FROM (" + values + ") s";
    return JdbcQueryRunner.queryRows(
            connection,
            sql,
            row -> {
              double distinctCount = Math.max(1, row.getDouble(1));
              double sampleSize = row.getDouble(2);
              return sampleSize < SAMPLE_ROW_COUNT
                      || distinctCount < MAX_SATURATED_RATIO * sampleSize
                  ? distinctCount
                  : distinctCount * rowCount / sampleSize;
            })
        .get(0);
  }
}
