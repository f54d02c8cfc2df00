package dev.sluice.lakehouse.storage;

import io.delta.storage.AzureLogStore;
import java.io.IOException;
import java.util.Iterator;
import org.apache.commons.lang3.ClassUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Delta's log store for Azure, with writes by {@link AzureFileWriter}. */
final class ConditionalAzureLogStore extends AzureLogStore {
  private static final String CONNECTOR_CLASS = "org.apache.hadoop.fs.azurebfs.AzureBlobFileSystem";

  ConditionalAzureLogStore(Configuration conf) {
    super(conf);
  }

  @Override
  public void write(Path path, Iterator<String> lines, Boolean overwrite, Configuration conf)
      throws IOException {
    FileSystem client = RoutingFileSystem.getDelegate(path, conf);
    if (!isHadoopConnector(client)) {
      super.write(path, lines, overwrite, conf);
      return;
    }
    AzureFileWriter writer = new AzureFileWriter(client, path, LogFileContent.from(lines));
    try {
      writer.writeFile(overwrite);
    } catch (IOException e) {
      throw StorageErrors.findNetworkError(e).isPresent()
          ? StorageErrors.createUnconfirmedWriteError(path, e)
          : e;
    }
  }

  /** Compares names, because a platform with its own connector may lack Hadoop's classes. */
  static boolean isHadoopConnector(FileSystem client) {
    return client.getClass().getName().equals(CONNECTOR_CLASS)
        || ClassUtils.getAllSuperclasses(client.getClass()).stream()
            .anyMatch(type -> type.getName().equals(CONNECTOR_CLASS));
  }
}
