package dev.sluice.lakehouse.storage;

import static java.net.HttpURLConnection.HTTP_NOT_FOUND;
import static java.net.HttpURLConnection.HTTP_PRECON_FAILED;

import dev.sluice.shim.hadoop.AbfsClientShim;
import java.io.IOException;
import java.util.List;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.azurebfs.AzureBlobFileSystem;
import org.apache.hadoop.fs.azurebfs.constants.FSOperationType;
import org.apache.hadoop.fs.azurebfs.contracts.exceptions.AbfsRestOperationException;
import org.apache.hadoop.fs.azurebfs.extensions.SASTokenProvider;
import org.apache.hadoop.fs.azurebfs.services.AbfsBlobClient;
import org.apache.hadoop.fs.azurebfs.services.AbfsClient;
import org.apache.hadoop.fs.azurebfs.services.AbfsDfsClient;
import org.apache.hadoop.fs.azurebfs.services.AbfsHttpHeader;
import org.apache.hadoop.fs.azurebfs.services.AbfsRestOperationType;
import org.apache.hadoop.fs.azurebfs.utils.TracingContext;
import org.apache.hadoop.fs.azurebfs.utils.TracingHeaderFormat;

/**
 * Deletes files on the condition that their ETags are unchanged, which the ABFS connector cannot.
 */
final class AzureConditionalDelete {
  private AzureConditionalDelete() {}

  static void deleteFiles(FileSystem fileSystem, List<FileStatus> files) throws IOException {
    AbfsClient client = ((AzureBlobFileSystem) fileSystem).getAbfsStore().getClient();
    AbfsRestOperationType type =
        client instanceof AbfsBlobClient
            ? AbfsRestOperationType.DeleteBlob
            : AbfsRestOperationType.DeletePath;
    AbfsClientShim requestFactory = new AbfsClientShim();
    for (FileStatus file : files) {
      List<AbfsHttpHeader> headers =
          client instanceof AbfsBlobClient blobClient
              ? blobClient.createDefaultHeaders()
              : ((AbfsDfsClient) client).createDefaultHeaders();
      if (file instanceof EtagSource source && source.getEtag() != null) {
        headers.add(new AbfsHttpHeader("If-Match", '"' + source.getEtag().replace("\"", "") + '"'));
      }
      String query =
          requestFactory.createQuery(client, file.getPath(), SASTokenProvider.DELETE_OPERATION);
      try {
        requestFactory
            .createDelete(client, type, file.getPath(), query, headers)
            .execute(
                new TracingContext(
                    "", "", FSOperationType.DELETE, TracingHeaderFormat.ALL_ID_FORMAT, null));
      } catch (AbfsRestOperationException e) {
        // A lease also causes status 412.
        boolean isReplaced =
            e.getStatusCode() == HTTP_PRECON_FAILED
                && String.valueOf(e.getMessage()).contains("ConditionNotMet");
        if (!isReplaced && e.getStatusCode() != HTTP_NOT_FOUND) {
          throw e;
        }
      }
    }
  }
}
