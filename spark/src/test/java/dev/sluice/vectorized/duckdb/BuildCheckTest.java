package dev.sluice.vectorized.duckdb;

import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;

class BuildCheckTest {
  @Test
  void acceptsThisBuildAndCountsMismatches() throws SQLException {
    try (Connection connection = DriverManager.getConnection("jdbc:duckdb:")) {
      BuildCheck.verifyComparisons(connection);

      assertThat(BuildCheck.countMismatches(connection, List.of("a %s 2 AND b = 0"))).isEqualTo(19);
    }
  }
}
