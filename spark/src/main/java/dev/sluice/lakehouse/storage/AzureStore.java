package dev.sluice.lakehouse.storage;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import io.delta.storage.LogStore;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.CommonPathCapabilities;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Azure Data Lake Storage and Blob Storage, through Hadoop's ABFS connector. */
final class AzureStore implements ObjectStore {
  private static final String ACCOUNT_KEY = "account_key";
  private static final String SAS_TOKEN = "sas_token";
  private static final String ENDPOINT = "endpoint";
  private static final String AUTH_TYPE = "fs.azure.account.auth.type";
  private static final String USE_HTTPS = "fs.azure.always.use.https";

  private static final Pattern AUTHORITY = Pattern.compile("[\\w$-]+@\\w+\\.[\\w.-]+");
  private static final Pattern KEY_FORMAT = Pattern.compile("[A-Za-z0-9+/]+={0,2}");
  private static final Pattern SAS_FORMAT =
      Pattern.compile("\\??(?=(?:.*&)?sig=[^&])(?:[\\w.~:+/=,&-]|%\\p{XDigit}{2})++");

  @Override
  public List<String> getSchemes() {
    return List.of("abfss", "abfs");
  }

  @Override
  public List<String> getOptionNames() {
    return List.of(ACCOUNT_KEY, SAS_TOKEN, ENDPOINT);
  }

  @Override
  public String getFileSystemClass(String scheme) {
    return "dev.sluice.lakehouse.storage.AzureFileSystem";
  }

  @Override
  public String getConnectorArtifact() {
    return "org.apache.hadoop:hadoop-azure";
  }

  @Override
  public void configureConnector(URI location, Map<String, String> options, Configuration conf) {
    if (!AUTHORITY.matcher(String.valueOf(location.getAuthority())).matches()) {
      throw new SluiceException(
          ErrorCondition.INVALID_LOCATION,
          "An Azure location has the form abfss://container@account.dfs.core.windows.net/path, but its authority is '%s'."
              .formatted(location.getAuthority()));
    }
    // The connector would report usage metrics to Azure, from a thread that is not a daemon.
    conf.setIfUnset("fs.azure.metrics.collection.enabled", "false");
    if (options.containsKey(ACCOUNT_KEY) && options.containsKey(SAS_TOKEN)) {
      throw new SluiceException(
          ErrorCondition.INVALID_OPTION,
          "Pass either the option account_key or sas_token, not both.");
    }
    if (options.containsKey(ACCOUNT_KEY)) {
      configureAccountKey(location, options.get(ACCOUNT_KEY).strip(), conf);
    }
    if (options.containsKey(SAS_TOKEN)) {
      configureSasToken(location, options.get(SAS_TOKEN).strip(), conf);
    }
    if (options.containsKey(ENDPOINT)) {
      configureEndpoint(location, options.get(ENDPOINT), conf);
    } else if (location.getScheme().equals("abfss")) {
      conf.setBoolean(USE_HTTPS, true);
    }
  }

  /** Validates the key first, because the connector's error would quote it. */
  private static void configureAccountKey(URI location, String key, Configuration conf) {
    if (!KEY_FORMAT.matcher(key).matches() || key.length() % 4 != 0) {
      throw new SluiceException(
          ErrorCondition.INVALID_OPTION,
          "The option account_key must be an access key in Base64, and not a connection string or a SAS token.");
    }
    setForAccount(conf, location, AUTH_TYPE, "SharedKey");
    unsetForAccount(conf, location, "fs.azure.account.keyprovider");
    setForAccount(conf, location, "fs.azure.account.key", key);
  }

  private static void configureSasToken(URI location, String token, Configuration conf) {
    if (!SAS_FORMAT.matcher(token).matches()) {
      throw new SluiceException(
          ErrorCondition.INVALID_OPTION,
          "The option sas_token must be the query string of a shared access signature, with its sig parameter, and not a URL.");
    }
    setForAccount(conf, location, AUTH_TYPE, "SAS");
    unsetForAccount(conf, location, "fs.azure.sas.token.provider.type");
    // The connector prefers a container's token to an account's.
    setForAccount(
        conf, location, "fs.azure.sas.fixed.token." + getAuthorityPart(location, 0), token);
  }

  /** Sets the endpoint. The connector appends the account name to it, as an emulator expects. */
  private static void configureEndpoint(URI location, String endpoint, Configuration conf) {
    String[] accountAndDomain = getAuthorityPart(location, 1).split("\\.", 2);
    if (!accountAndDomain[1].equals("dfs.core.windows.net")) {
      throw new SluiceException(
          ErrorCondition.INVALID_LOCATION,
          "With the option endpoint, the location's host must be %s.dfs.core.windows.net."
              .formatted(accountAndDomain[0]));
    }
    Matcher url =
        Pattern.compile("(https?)://([\\w.-]+)(:\\d{1,5})?(?:/" + accountAndDomain[0] + ")?/?")
            .matcher(endpoint);
    if (!url.matches()) {
      throw new SluiceException(
          ErrorCondition.INVALID_OPTION,
          "The option endpoint must be a URL, such as http://127.0.0.1:10000.");
    }
    boolean isSecure = url.group(1).equals("https");
    String defaultPort = isSecure ? ":443" : ":80";
    setForAccount(
        conf,
        location,
        "fs.azure.abfs.endpoint",
        url.group(2) + (url.group(3) == null ? defaultPort : url.group(3)));
    conf.setBoolean(USE_HTTPS, isSecure);
  }

  /** Returns the container for {@code index} 0, and the account's host for 1. */
  private static String getAuthorityPart(URI location, int index) {
    return location.getAuthority().split("@", 2)[index];
  }

  /** Sets {@code key} for the account, which takes precedence over the user's global setting. */
  private static void setForAccount(Configuration conf, URI location, String key, String value) {
    conf.set(key + "." + getAuthorityPart(location, 1), value);
  }

  private static void unsetForAccount(Configuration conf, URI location, String key) {
    conf.unset(key);
    conf.unset(key + "." + getAuthorityPart(location, 1));
  }

  @Override
  public void limitRetries(URI location, Configuration conf) {
    setForAccount(conf, location, "fs.azure.io.retry.max.retries", "1");
    setForAccount(conf, location, "fs.azure.http.read.timeout", "10000");
  }

  @Override
  public Optional<String> diagnoseFailure(Throwable failure) {
    if (StorageErrors.hasMessage(failure, "ContainerNotFound|FilesystemNotFound")) {
      return Optional.of("The container does not exist. Create it, or check its name.");
    }
    if (StorageErrors.hasMessage(failure, "Operation failed: .*, 40[13], ")) {
      return Optional.of(
          "Azure denied access. Check the option account_key or sas_token, the token's permissions and expiry, and the account's firewall.");
    }
    if (StorageErrors.hasMessage(
        failure, "Failure to initialize configuration for .* key =\"null\"")) {
      return Optional.of(
          "No credentials were found. Pass the option account_key or sas_token, or set Hadoop's fs.azure.account.auth.type and its settings.");
    }
    return StorageErrors.findNetworkError(failure)
        .map(
            "The endpoint is unreachable (%s). Check the account's name, the option endpoint and the network."
                ::formatted);
  }

  @Override
  public LogStore createLogStore(Configuration conf) {
    return new ConditionalAzureLogStore(conf);
  }

  /** Tests for ACL support, which only accounts with a hierarchical namespace have. */
  @Override
  public boolean supportsAtomicRename(FileSystem fileSystem, Path directory) throws IOException {
    return fileSystem.hasPathCapability(directory, CommonPathCapabilities.FS_ACLS);
  }

  @Override
  public boolean tryDeleteUnchanged(FileSystem fileSystem, List<FileStatus> files)
      throws IOException {
    if (!ConditionalAzureLogStore.isHadoopConnector(fileSystem)) {
      return false;
    }
    AzureConditionalDelete.deleteFiles(fileSystem, files);
    return true;
  }
}
