package dev.sluice.cli.server;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Rejects a batch that equals the previous batch of its prepared statement. For an empty {@code
 * executeBatch}, Flight SQL's JDBC driver sends the previous rows again, which would apply them
 * twice. A single row is not checked, because {@code executeUpdate} sends the same request.
 */
final class RepeatedBatchGuard {
  private static final String JDBC_USER_AGENT = "JDBC Flight SQL Driver";

  private volatile @Nullable HashCode previousDigest;

  /** Runs {@code update} and returns its row count. A batch that failed can be sent again. */
  long runBatch(String userAgent, List<List<Object>> rows, LongSupplier update) {
    HashCode digest =
        rows.size() > 1 && userAgent.contains(JDBC_USER_AGENT) ? computeDigest(rows) : null;
    if (digest != null && digest.equals(previousDigest)) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          ("The batch of %s rows was not run, because it equals the previous batch, which"
                  + " succeeded. The JDBC driver sends that again if executeBatch is called on an"
                  + " empty batch. To repeat a batch, prepare the statement again.")
              .formatted(rows.size()));
    }
    long rowCount = update.getAsLong();
    previousDigest = digest;
    return rowCount;
  }

  private static HashCode computeDigest(List<List<Object>> rows) {
    Hasher hasher = Hashing.murmur3_128().newHasher();
    rows.forEach(row -> hasher.putUnencodedChars(Arrays.deepToString(row.toArray())));
    return hasher.hash();
  }
}
