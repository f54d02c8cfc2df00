package dev.sluice.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.cli.command.RootCommand;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UsageTest {
  @ParameterizedTest
  @CsvSource({
    "sq, sq",
    "health, TARGET",
    "check, CATALOG",
    "check pg --rows few, few",
    "health t --format csv, csv",
    "maintain t --budget lots, not a size",
    "maintain t --conf canary, --conf requires an argument of the form NAME=VALUE",
    "sync pg.public, TARGET",
    "sync a b --deletes keep, keep",
    "sync a b --interval 60, not a duration",
    "sync a b --interval 0s, not a duration",
    "diff a b --interval 60s, --interval",
    "serve --host 0.0.0.0, requires TLS",
    "serve --port 65536, --port must be",
    "serve --max-sessions 0, --max-sessions must be",
    "serve --idle-timeout 30, not a duration",
    "serve --tls-cert pom.xml, --tls-key",
    "serve --tls-cert pom.xml --tls-key pom.xml, not an X.509 certificate",
    "serve --tls-cert no-such.pem --tls-key pom.xml, no-such.pem: there is no such file",
    "sql --format xml, xml",
    "sql -e a --format parquet, needs --output",
    "sql -e a --output src, not a regular file",
    "sql -e a --output no-such/out.csv, does not exist",
    "diff a b --format parquet, parquet",
    "sql -e a -f b, not both",
    "sql -f no-such.sql, no-such.sql: there is no such file",
    "sql --properties-file no-such.conf, no-such.conf: there is no such file",
    "demo --properties-file no-such.conf, no-such.conf: there is no such file",
    "health t --properties-file no-such.conf, no-such.conf: there is no such file",
    "maintain t --properties-file no-such.conf, no-such.conf: there is no such file",
    "check pg --properties-file src, Is a directory",
    "sql --conf canary, --conf requires an argument of the form NAME=VALUE",
    "sql --cnf spark.sql.catalog.pg.password=canary, --cnf",
    "sql jdbc:mysql://me:canary@db/shop, jdbc:mysql"
  })
  void reportsUsageErrorWithoutPassword(String arguments, String expectedMessage) {
    LauncherOutput output =
        LauncherOutput.of(streams -> RootCommand.execute(streams, arguments.split(" ")));
    assertThat(output.status()).isEqualTo(2);
    assertThat(output.results()).isEmpty();
    assertThat(output.messages()).contains(expectedMessage).doesNotContain("canary");
  }
}
