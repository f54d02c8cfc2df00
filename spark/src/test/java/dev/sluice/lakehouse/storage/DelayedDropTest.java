package dev.sluice.lakehouse.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.servers.HttpFaultProxy;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

/** A delete request of a DROP arrives after another statement has completed that DROP. */
class DelayedDropTest extends S3TestBase {
  private static final String CREATE_SCHEMA = "CREATE SCHEMA s COMMENT 'same'";
  private static final String CREATE_VIEW = "CREATE VIEW s.v AS SELECT 1 AS id";
  private static final String CREATE_TABLE = "CREATE TABLE s.t AS SELECT 2 AS id";

  private final AtomicBoolean isDelayed = new AtomicBoolean();

  /**
   * Returns a handler that runs {@code statements} before it forwards the first matching request.
   */
  private HttpFaultProxy.Handler delayRequest(String requestPattern, String... statements) {
    return (request, forward) -> {
      if ((request.method() + " " + request.target()).matches(requestPattern)
          && !isDelayed.getAndSet(true)) {
        executeSql(statements);
      }
      return forward.call();
    };
  }

  @Test
  void keepsRecreatedTableOnS3() {
    createLakehouse();
    executeSql(CREATE_SCHEMA, "CREATE TABLE s.t AS SELECT 1 AS id");
    proxy.setHandler(delayRequest("POST .*\\?delete.*", CREATE_TABLE));

    executeSql("DROP TABLE s.t");

    assertThat(queryRows("FROM s.t")).containsExactly("2");
  }

  @Test
  void keepsRecreatedSchemaWithEqualDefinitionsOnS3() {
    createLakehouse();
    executeSql(CREATE_SCHEMA, CREATE_VIEW);
    proxy.setHandler(delayRequest("POST .*\\?delete.*", CREATE_SCHEMA, CREATE_VIEW));

    executeSql("DROP SCHEMA s CASCADE");

    assertThat(queryRows("FROM s.v")).containsExactly("1");
    assertThat(queryRows("DESCRIBE SCHEMA s")).contains("Comment|same");
  }

  @Test
  void keepsRecreatedTableOnAzure() {
    TestAccount account = TestAccount.AZURITE_WITH_SAS;
    executeSql(
        TestAccount.formatCreateCatalog(
            account.createLocation(TestAccount.CONTAINER),
            Map.of(
                "endpoint",
                account.getEndpoint(),
                account.getCredentialOption(),
                account.getCredential())),
        "USE lake",
        CREATE_SCHEMA,
        "CREATE TABLE s.t (id INT)");
    TestAccount.getAzuriteProxy().setHandler(delayRequest("DELETE .*0\\.json.*", CREATE_TABLE));
    try {
      executeSql("DROP TABLE s.t");
    } finally {
      TestAccount.getAzuriteProxy().setHandler(HttpFaultProxy.FORWARD);
    }

    assertThat(queryRows("FROM s.t")).containsExactly("2");
  }

  @Test
  void dropsOnStoreThatRejectsConditionalDeletes() {
    createLakehouse();
    executeSql(CREATE_SCHEMA, "CREATE TABLE s.t (id INT)");
    AtomicBoolean isRejected = new AtomicBoolean();
    proxy.setHandler((request, forward) ->
        request.target().contains("?delete") && !isRejected.getAndSet(true)
            ? formatError(501, "NotImplemented", "no conditions")
            : forward.call());

    executeSql("DROP TABLE s.t");

    assertThat(isRejected).isTrue();
    assertThat(bucket.listObjects(root + "/s/t")).isEmpty();
  }
}
