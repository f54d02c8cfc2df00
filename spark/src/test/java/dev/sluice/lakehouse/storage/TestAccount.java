package dev.sluice.lakehouse.storage;

import dev.sluice.interop.SneakyThrows;
import dev.sluice.servers.AzuriteServer;
import dev.sluice.servers.HttpFaultProxy;
import dev.sluice.testing.Database;
import java.util.Comparator;
import java.util.Map;
import java.util.UUID;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Azure and Google accounts of the tests. Each server is on loopback, and starts once. */
enum TestAccount {
  AZURITE_WITH_KEY,
  AZURITE_WITH_SAS,
  DATA_LAKE_MOCK,
  GOOGLE_MOCK;

  /** The name of the one container or bucket. */
  static final String CONTAINER = "lake";

  static final MockDataLakeStorage DATA_LAKE = new MockDataLakeStorage();
  static final MockGoogleStorage GOOGLE = new MockGoogleStorage();

  private static AzuriteServer azurite;
  private static HttpFaultProxy azuriteProxy;
  private static String sasToken;

  static synchronized AzuriteServer getAzurite() {
    if (azurite == null) {
      azurite = Database.startOrSkip(AzuriteServer::start);
      azurite.createContainer(CONTAINER);
      azuriteProxy = SneakyThrows.call(() -> new HttpFaultProxy(azurite.getPort()));
      sasToken = azurite.createSasToken("rwdlac");
    }
    return azurite;
  }

  /** Returns the proxy in front of the account {@link #AZURITE_WITH_SAS}. */
  static synchronized HttpFaultProxy getAzuriteProxy() {
    getAzurite();
    return azuriteProxy;
  }

  /** Returns a location that no other test uses. */
  String createLocation(String container) {
    String path = "/test " + UUID.randomUUID();
    return this == GOOGLE_MOCK
        ? "gs://" + container + path
        : "%s://%s@%s.dfs.core.windows.net%s"
            .formatted(
                this == AZURITE_WITH_SAS ? "abfs" : "abfss",
                container,
                AzuriteServer.ACCOUNT,
                path);
  }

  String getEndpoint() {
    return switch (this) {
      case AZURITE_WITH_KEY -> getAzurite().getEndpoint();
      case AZURITE_WITH_SAS -> getAzuriteProxy().getEndpoint();
      case DATA_LAKE_MOCK -> DATA_LAKE.getEndpoint();
      case GOOGLE_MOCK -> GOOGLE.getEndpoint();
    };
  }

  String getCredentialOption() {
    return switch (this) {
      case AZURITE_WITH_KEY -> "account_key";
      case AZURITE_WITH_SAS, DATA_LAKE_MOCK -> "sas_token";
      case GOOGLE_MOCK -> "service_account_key";
    };
  }

  String getCredential() {
    return switch (this) {
      case AZURITE_WITH_KEY -> getAzurite().getAccountKey();
      case AZURITE_WITH_SAS -> {
        getAzurite();
        yield sasToken;
      }
      case DATA_LAKE_MOCK -> "?sv=2020-12-06&sig=" + "c2lnbmF0dXJl".repeat(4);
      case GOOGLE_MOCK -> GOOGLE.getServiceAccountKey();
    };
  }

  /** Returns a part of the credential that is secret, and that no encoding changes. */
  String getSecretFragment() {
    String secret = getCredential().replaceAll("(?s).*(sig=|BEGIN PRIVATE KEY.{100})|%..", " ");
    return Stream.of(secret.split("[^A-Za-z0-9]"))
        .max(Comparator.comparingInt(String::length))
        .orElseThrow();
  }

  /**
   * Drops the response to each request whose method and target match {@code filter}, after
   * executing it.
   */
  void setDropFilter(BiPredicate<String, String> filter) {
    switch (this) {
      case AZURITE_WITH_KEY -> throw new IllegalStateException(this + " has no proxy");
      case AZURITE_WITH_SAS ->
          azuriteProxy.setHandler((request, forward) -> {
            String response = forward.call();
            return filter.test(request.method(), request.target()) ? "" : response;
          });
      case DATA_LAKE_MOCK -> DATA_LAKE.setDropFilter(filter);
      case GOOGLE_MOCK -> GOOGLE.setDropFilter(filter);
    }
  }

  /** Returns CREATE CATALOG for the catalog {@code lake}, with literal options. */
  static String formatCreateCatalog(String location, Map<String, String> options) {
    return options.entrySet().stream()
        .map(
            option -> "%s '%s'".formatted(option.getKey(), option.getValue().replace("\\", "\\\\")))
        .collect(
            Collectors.joining(
                ", ", "CREATE CATALOG lake MANAGED LOCATION '" + location + "' OPTIONS (", ")"));
  }
}
