package dev.sluice.shim;

import java.lang.StackWalker.StackFrame;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.classic.DataFrameWriter;

/**
 * Identifies the API that is calling a parser, a catalog or a log store, where no argument
 * identifies it.
 */
public final class CallStack {
  /** The frames of this class, of the caller, of other extensions' parsers, and of Delta. */
  private static final int MAX_PARSER_FRAMES = 9;

  private static final String SNAPSHOT_MANAGEMENT = "org.apache.spark.sql.delta.SnapshotManagement";
  private static final String UPDATE_METHOD = "updateInternal";

  /** An update lists the log again in the last two, if the first listing was not usable. */
  private static final Set<String> LISTING_METHODS =
      Set.of(UPDATE_METHOD, "getLogSegmentForVersion", "getUpdatedSnapshot");

  private CallStack() {}

  /** Returns whether the caller serves the first listing of {@code DeltaLog.update}. */
  public static boolean isInDeltaLogUpdate() {
    return StackWalker.getInstance()
        .walk(frames ->
            frames
                .filter(frame -> frame.getClassName().equals(SNAPSHOT_MANAGEMENT))
                .map(StackFrame::getMethodName)
                .filter(LISTING_METHODS::contains)
                .findFirst())
        .filter(UPDATE_METHOD::equals)
        .isPresent();
  }

  /** Returns whether {@code DeltaTable.forName} is calling the parser that calls this method. */
  public static boolean isInDeltaTableForName() {
    return StackWalker.getInstance()
        .walk(frames ->
            frames
                .limit(MAX_PARSER_FRAMES)
                .anyMatch(frame ->
                    frame.getClassName().equals("io.delta.tables.DeltaTable$")
                        && frame.getMethodName().equals("forName")));
  }

  /** Returns the name of the innermost method of {@code DataFrameWriter} on the call stack. */
  public static Optional<String> findDataFrameWriterMethod() {
    String writerClass = DataFrameWriter.class.getName();
    return StackWalker.getInstance()
        .walk(
            frames -> frames.filter(frame -> frame.getClassName().equals(writerClass)).findFirst())
        .map(StackFrame::getMethodName);
  }
}
