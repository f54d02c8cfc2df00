package dev.sluice.lakehouse.storage;

import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.s3a.S3AFileSystem;
import org.apache.hadoop.fs.s3a.S3AUtils;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** Deletes objects on the condition that their ETags are unchanged, which S3A cannot. */
final class S3ConditionalDelete {
  /** The errors for an object that another request has deleted or replaced. */
  private static final Set<String> CONFLICT_CODES =
      Set.of("PreconditionFailed", "NoSuchKey", "ConditionalRequestConflict");

  /** The errors of a store that does not accept the request or its conditions. */
  private static final Set<String> UNSUPPORTED_CODES =
      Set.of("NotImplemented", "MalformedXML", "MethodNotAllowed", "InvalidArgument");

  private S3ConditionalDelete() {}

  /** Implements {@link ObjectStore#tryDeleteUnchanged}. */
  static boolean tryDelete(FileSystem fileSystem, List<FileStatus> files) throws IOException {
    if (!(fileSystem instanceof S3AFileSystem s3)) {
      return false;
    }
    List<ObjectIdentifier> objects =
        files.stream()
            .map(file ->
                ObjectIdentifier.builder()
                    .key(s3.pathToKey(file.getPath()))
                    .eTag(file instanceof EtagSource source ? source.getEtag() : null)
                    .build())
            .toList();
    List<S3Error> errors;
    try {
      errors =
          s3.getS3AInternals()
              .getAmazonS3Client("delete objects conditionally")
              .deleteObjects(request ->
                  request
                      .bucket(s3.getBucket())
                      .delete(delete -> delete.objects(objects).quiet(true)))
              .errors();
    } catch (SdkException e) {
      if (e instanceof S3Exception rejection
          && rejection.awsErrorDetails() != null
          && UNSUPPORTED_CODES.contains(String.valueOf(rejection.awsErrorDetails().errorCode()))) {
        return false;
      }
      throw S3AUtils.translateException("delete", files.get(0).getPath(), e);
    }
    for (S3Error error : errors) {
      String code = String.valueOf(error.code());
      if (UNSUPPORTED_CODES.contains(code)) {
        return false;
      }
      if (!CONFLICT_CODES.contains(code)) {
        throw new IOException("%s for %s: %s".formatted(code, error.key(), error.message()));
      }
    }
    return true;
  }
}
