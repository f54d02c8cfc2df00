package dev.sluice.lakehouse.storage;

import io.delta.storage.LogStore;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * One vendor's object storage, accessed through Hadoop's connector. Loading an implementation must
 * not load the connector's classes, which a cluster may lack.
 */
public interface ObjectStore {
  List<String> getSchemes();

  /** Returns the scheme that a lakehouse's paths use in place of an alias. */
  default String getCanonicalScheme(String scheme) {
    return scheme;
  }

  /** Returns the options of CREATE CATALOG, in lower case. */
  List<String> getOptionNames();

  String getFileSystemClass(String scheme);

  /** Returns the Maven artifact that contains the connector. */
  String getConnectorArtifact();

  /**
   * Translates a catalog's options, which may be empty, to the connector's settings.
   *
   * @param conf private to one file system instance, so it may contain credentials
   * @throws dev.sluice.common.error.SluiceException if the location or an option is invalid
   */
  void configureConnector(URI location, Map<String, String> options, Configuration conf);

  /** Shortens retries and timeouts, for the first request to a location. */
  void limitRetries(URI location, Configuration conf);

  /**
   * Returns the cause of {@code failure} and its remediation, as sentences, if it is recognized.
   */
  Optional<String> diagnoseFailure(Throwable failure);

  /**
   * Returns a log store whose write without {@code overwrite} is atomic and exclusive between
   * processes, also when a request is retried. It publishes views as well as commits.
   */
  LogStore createLogStore(Configuration conf);

  /**
   * Returns whether a recursive listing is sorted, and costs one request for each page of objects.
   */
  default boolean hasFlatListing() {
    return false;
  }

  /** Returns whether {@link FileSystem#rename} moves {@code directory} atomically. */
  default boolean supportsAtomicRename(FileSystem fileSystem, Path directory) throws IOException {
    return false;
  }

  /**
   * Deletes each of {@code files} unless it was replaced after its status was read.
   *
   * @return false if the store or its connector has no conditional delete
   */
  default boolean tryDeleteUnchanged(FileSystem fileSystem, List<FileStatus> files)
      throws IOException {
    return false;
  }
}
