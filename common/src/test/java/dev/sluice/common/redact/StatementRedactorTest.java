package dev.sluice.common.redact;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class StatementRedactorTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '~',
      value = {
        "SELECT o_orderkey FROM t WHERE s = 'x'                  | SELECT o_orderkey FROM t WHERE s = 'x'",
        "SET spark.sql.shuffle.partitions = 4                    | SET spark.sql.shuffle.partitions = 4",
        "SELECT token FROM t WHERE id = 5                        | SELECT token FROM t WHERE id = 5",
        "SELECT 1 FROM t WHERE password IN ('a', \"b\") LIMIT 1  | SELECT 1 FROM t WHERE password IN (*****) LIMIT 1",
        "/* it's */ SELECT r'a\\' AS password FROM t             | /* it***** AS password FROM t",
        "CREATE CONNECTION c TYPE mysql OPTIONS (password 'a')   | CREATE CONNECTION c TYPE mysql *****",
        "CREATE TABLE t USING jdbc OPTIONS (url 'jdbc:a:b/c@d')  | CREATE TABLE t USING jdbc *****",
        "SET fs.s3a.secret.key = a b                             | SET fs.s3a.secret.key =*****",
        "SET spark.sql.catalog.c.url=jdbc:a://u:p@h              | SET *****",
        "SELECT * FROM delta.`s3a://id:abc@bucket/t`             | SELECT * FROM delta.`s3a://id:*****@bucket/t`"
      })
  void masksValuesOnlyIfStatementMayContainCredential(String sql, String expected) {
    assertThat(StatementRedactor.redactSparkSql(sql, 100)).isEqualTo(expected);
  }

  @Test
  void keepsQuotedIdentifiersOfRemoteSql() {
    assertThat(
            StatementRedactor.redactRemoteSql(
                "SELECT t0.\"token\"::text FROM \"t\" t0 WHERE t0.\"token\" = 'a' LIMIT 1", 100))
        .isEqualTo("SELECT t0.\"token\"::text FROM \"t\" t0 WHERE t0.\"token\" = ***** LIMIT 1");
  }

  @Test
  void truncationExposesNoValue() {
    String sql = "SELECT password, 'a', '" + "x".repeat(500) + "'";

    assertThat(StatementRedactor.redactSparkSql(sql, 50)).isEqualTo("SELECT password, *****");
    assertThat(StatementRedactor.redactSparkSql("SELECT " + "1".repeat(500), 12))
        .isEqualTo("SELECT 11...");
  }
}
