package dev.sluice.delta;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import io.delta.sql.parser.DeltaSqlParser;
import java.util.Optional;
import java.util.OptionalLong;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.files.TahoeFileIndex;
import org.apache.spark.sql.delta.stats.PreparedDeltaFileIndex;
import org.apache.spark.sql.execution.datasources.FileIndex;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/** Detects Delta Lake and its classes. Safe to call when Delta is not on the class path. */
public final class DeltaSupport {
  public static final String EXTENSION = "io.delta.sql.DeltaSparkSessionExtension";
  private static final boolean IS_PRESENT =
      DeltaSupport.class.getResource("/" + EXTENSION.replace('.', '/') + ".class") != null;

  private DeltaSupport() {}

  public static boolean isPresent() {
    return IS_PRESENT;
  }

  /**
   * Returns whether Sluice may override Delta's transactions. Another release may write files or
   * detect conflicts differently with the same signatures: review its source first.
   */
  public static boolean isSupportedVersion() {
    String version = io.delta.package$.MODULE$.VERSION();
    return version.startsWith("4.4.") || version.startsWith("4.5.");
  }

  public static void requireDelta() {
    requireDelta("A lakehouse");
  }

  public static void requireDelta(String feature) {
    if (!IS_PRESENT) {
      throw new SluiceException(
          ErrorCondition.MISSING_DEPENDENCY,
          "%s requires Delta Lake. Add delta-spark to Spark's class path, and %s to spark.sql.extensions."
              .formatted(feature, EXTENSION));
    }
  }

  /** Returns the delegate of {@code parser}, or empty if {@code parser} is not Delta's. */
  public static Optional<ParserInterface> unwrapDeltaParser(ParserInterface parser) {
    return IS_PRESENT && parser instanceof DeltaSqlParser deltaParser
        ? Optional.of(deltaParser.delegate())
        : Optional.empty();
  }

  /** Returns whether {@code leaf} scans the files that Delta's data skipping has selected. */
  public static boolean isPreparedScan(LogicalPlan leaf) {
    return isDeltaTable(leaf)
        && (((HadoopFsRelation) ((LogicalRelation) leaf).relation()).location()
                instanceof PreparedDeltaFileIndex
            || PositionalFileIndex.isScannedBy(leaf));
  }

  /** Returns the number of files in the snapshot that {@code index} selects its files from. */
  public static OptionalLong findFileCount(FileIndex index) {
    return IS_PRESENT && index instanceof TahoeFileIndex deltaIndex
        ? ScalaConverters.toOptional(deltaIndex.numOfFilesIfKnown()).stream()
            .mapToLong(Long.class::cast)
            .findFirst()
        : OptionalLong.empty();
  }

  /** Returns whether {@code leaf} scans a Delta table. */
  public static boolean isDeltaTable(LogicalPlan leaf) {
    return IS_PRESENT
        && leaf instanceof LogicalRelation relation
        && relation.relation() instanceof HadoopFsRelation hadoopRelation
        && hadoopRelation.location() instanceof TahoeFileIndex;
  }
}
