package dev.sluice.cli.server;

import static dev.sluice.cli.server.ServerFixture.assertFails;
import static dev.sluice.cli.server.ServerFixture.execute;
import static dev.sluice.cli.server.ServerFixture.readRows;
import static org.assertj.core.api.Assertions.assertThat;

import java.sql.Connection;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.sql.Types;
import org.apache.arrow.flight.FlightStream;
import org.apache.arrow.flight.grpc.CredentialCallOption;
import org.apache.arrow.flight.sql.FlightSqlClient;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.junit.jupiter.api.Test;

/** Browsing through {@link DatabaseMetaData}. */
abstract class MetadataCases extends SluiceServerTest.Cases {
  private static final String[] TABLE_COLUMNS = {
    "TABLE_CAT", "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE"
  };

  @Test
  void listsCatalogsSchemasAndTables() throws SQLException {
    execute(connection, "CREATE VIEW customer_names AS SELECT name FROM customers");
    execute(connection, "CREATE TEMP VIEW customer_ids AS SELECT id FROM customers");
    DatabaseMetaData metadata = connection.getMetaData();

    assertThat(readRows(metadata.getCatalogs())).containsExactly("main", "pg", "spark_catalog");
    assertThat(readRows(metadata.getSchemas(null, "%l%"))).contains("default|main", "public|pg");
    assertThat(readRows(metadata.getTableTypes()))
        .containsExactly("LOCAL TEMPORARY", "TABLE", "VIEW");
    assertThat(readRows(metadata.getTables(null, null, "customer%", null), TABLE_COLUMNS))
        .containsExactly(
            "null|null|customer_ids|LOCAL TEMPORARY",
            "main|default|customer_names|VIEW",
            "main|default|customers|TABLE");
    assertThat(
            readRows(
                metadata.getTables("pg", "public", null, new String[] {"VIEW"}), TABLE_COLUMNS))
        .containsExactly("pg|public|stalling|VIEW");
    assertThat(readRows(metadata.getTables("pg", "public", "order_items", null), "TABLE_NAME"))
        .containsExactly("orderXitems", "order_items");
    assertThat(readRows(metadata.getTables("pg", "public", "order\\_items", null), "TABLE_NAME"))
        .containsExactly("order_items");
    assertThat(readRows(metadata.getTables("missing", null, null, null))).isEmpty();
    assertThat(
            readRows(
                metadata.getColumns(null, null, "customer\\_%", null),
                "TABLE_NAME",
                "COLUMN_NAME",
                "TYPE_NAME"))
        .containsExactly("customer_ids|id|INT", "customer_names|name|STRING");
  }

  @Test
  void listsColumnsAndPrimaryKeys() throws SQLException {
    DatabaseMetaData metadata = connection.getMetaData();

    assertThat(
            readRows(
                metadata.getColumns("pg", "public", "orders", null),
                "COLUMN_NAME",
                "DATA_TYPE",
                "TYPE_NAME",
                "COLUMN_SIZE",
                "DECIMAL_DIGITS",
                "REMARKS"))
        .containsExactly(
            "id|4|INT|10|0|null", "customer|4|INT|10|0|null", "total|3|DECIMAL|9|2|With tax");
    assertThat(
            readRows(
                metadata.getPrimaryKeys("pg", "public", "order_items"),
                "COLUMN_NAME",
                "KEY_SEQ",
                "PK_NAME"))
        .containsExactly("Order, `id`|1|order_items_pkey", "line|2|order_items_pkey");
    assertThat(readRows(metadata.getPrimaryKeys("main", "default", "customers"))).isEmpty();
    assertThat(readRows(metadata.getImportedKeys("main", "default", "customers"))).isEmpty();
  }

  @Test
  void unreachableCatalogFailsOnlyRequestsThatNameIt() throws SQLException {
    execute(connection, "SET spark.sql.catalog.down = dev.sluice.ForeignCatalog");
    execute(connection, "SET spark.sql.catalog.down.url = " + fixture.postgres.getUrl("missing"));
    DatabaseMetaData metadata = connection.getMetaData();

    assertThat(readRows(metadata.getCatalogs())).contains("down");
    assertThat(readRows(metadata.getSchemas())).contains("default|main", "public|pg");
    assertThat(readRows(metadata.getTables(null, "public", "orders", null), "TABLE_CAT"))
        .containsExactly("pg");
    assertFails(
        () -> readRows(metadata.getSchemas("down", null)), "SLUICE_CONNECTION_FAILED", "08001");
  }

  @Test
  void describesDialect() throws SQLException {
    DatabaseMetaData metadata = connection.getMetaData();

    assertThat(metadata.getDatabaseProductName()).isEqualTo("Sluice");
    assertThat(metadata.getIdentifierQuoteString()).isEqualTo("`");
    assertThat(metadata.getSQLKeywords()).contains("MERGE");
    assertThat(metadata.supportsFullOuterJoins()).isTrue();
    assertThat(metadata.supportsTransactions()).isFalse();
    assertThat(metadata.getDefaultTransactionIsolation()).isEqualTo(Connection.TRANSACTION_NONE);
  }

  /** The JDBC driver never requests the type information. */
  @Test
  void listsTypes() throws Exception {
    CredentialCallOption login = ServerFixture.createLogin();
    try (BufferAllocator allocator = new RootAllocator();
        FlightSqlClient client = fixture.createFlightClient(allocator);
        FlightStream stream =
            client.getStream(
                client.getXdbcTypeInfo(Types.DECIMAL, login).getEndpoints().getFirst().getTicket(),
                login)) {
      assertThat(stream.next()).isTrue();
      assertThat(stream.getRoot().contentToTSVString().lines().skip(1))
          .singleElement()
          .asString()
          .startsWith("DECIMAL\t3\t38\tnull\tnull\t[\"precision\",\"scale\"]");
    }
  }
}
