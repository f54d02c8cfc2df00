package dev.sluice.connector.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.connector.PlannerHint;
import dev.sluice.connector.RemotePlan;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MySqlExplainReaderTest {
  @ParameterizedTest
  @EnumSource(names = {"MARIADB", "MYSQL"})
  void attributesLookupsToScanThatDrivesThem(Database type) throws SQLException {
    TestDatabase database =
        type.createDatabase(
            "CREATE TABLE nodes (id int PRIMARY KEY, parent int); INSERT INTO nodes SELECT seq, seq DIV 2 FROM %s; ANALYZE TABLE nodes"
                .formatted(type.getSequenceSql(1, 2_000)));
    try (Connection connection = database.server().connect(database.name())) {
      String sql = "SELECT b.parent FROM nodes a JOIN nodes b ON a.parent = b.id";
      boolean mariaDb = type == Database.MARIADB;

      RemotePlan plan = MySqlExplainReader.readPlan(connection, sql, PlannerHint.NONE, mariaDb);
      assertThat(plan.cost()).isBetween(6_000.0, 10_000.0);
      assertThat(plan.serialScans()).containsExactly(new RemotePlan.SerialScan("a", plan.cost()));

      assertThat(
              MySqlExplainReader.readPlan(
                      connection, sql + " WHERE a.id = 7", PlannerHint.NONE, mariaDb)
                  .serialScans())
          .isEmpty();
    }
  }
}
