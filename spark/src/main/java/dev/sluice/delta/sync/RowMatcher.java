package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Collectors;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Pairs the source's rows with the target's, and returns their differences. Its input is sorted by
 * key and then by {@link RowKind}. Keys and values are compared as bytes, and its memory does not
 * depend on the number of equal rows.
 */
final class RowMatcher implements Iterator<InternalRow> {
  /** The columns that follow a row's values. Only the first three are in the output. */
  static final String KIND = "kind";

  static final String FILE_ID = "file_id";
  static final String ROW_INDEX = "row_index";

  /** The name of a column whose value the target's new type cannot represent, or NULL. */
  static final String LOSSY_COLUMN = "lossy_column";

  static final String KEY_BYTES = "key_bytes";

  private static final List<RowKind> KINDS = List.of(RowKind.values());

  /**
   * The parameters of a task.
   *
   * @param valueSchema the target's columns
   * @param keyIndexes empty if the table has no key
   * @param markedAtMicros if {@code marksDeletes}, the value for the last column of a deleted row
   * @param retainsRows whether to return the unchanged rows too
   */
  record Settings(
      String sourceName,
      StructType valueSchema,
      List<Integer> keyIndexes,
      boolean marksDeletes,
      long markedAtMicros,
      boolean retainsRows)
      implements FlatMapFunction<Iterator<InternalRow>, InternalRow> {
    StructType getOutputSchema() {
      return RowComparison.toPositionalSchema(valueSchema)
          .add(KIND, DataTypes.IntegerType)
          .add(FILE_ID, DataTypes.LongType)
          .add(ROW_INDEX, DataTypes.LongType);
    }

    @Override
    public Iterator<InternalRow> call(Iterator<InternalRow> input) {
      return new RowMatcher(this, input);
    }
  }

  private final Settings settings;
  private final Iterator<InternalRow> input;
  private final int valueCount;
  private final UnsafeProjection outputProjection;
  private final UnsafeProjection sourceValues;
  private final UnsafeProjection targetValues;
  private final Deque<InternalRow> output = new ArrayDeque<>();

  /** The next input row, if it has been read and not yet processed. */
  private @Nullable InternalRow nextRow;

  private byte[] key = new byte[0];

  /** The current key's source row. Without a key, it may occur several times. */
  private UnsafeRow sourceRow;

  private boolean hasSourceRow;
  private long unmatchedCount;
  private long matchCount;
  private boolean isFinished;

  private RowMatcher(Settings settings, Iterator<InternalRow> input) {
    this.settings = settings;
    this.input = input;
    this.valueCount = settings.valueSchema().size();
    this.outputProjection = UnsafeProjection.create(settings.getOutputSchema());
    this.sourceValues = UnsafeProjection.create(settings.valueSchema());
    this.targetValues = UnsafeProjection.create(settings.valueSchema());
    this.sourceRow =
        outputProjection.apply(new GenericInternalRow(settings.getOutputSchema().size())).copy();
  }

  @Override
  public boolean hasNext() {
    while (output.isEmpty() && !isFinished) {
      advance();
    }
    return !output.isEmpty();
  }

  @Override
  public InternalRow next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return output.remove();
  }

  private void advance() {
    if (nextRow == null && input.hasNext()) {
      nextRow = input.next();
    }
    InternalRow row = nextRow;
    byte[] rowKey = row == null ? new byte[0] : row.getBinary(valueCount + 4);
    boolean isNewKey = !Arrays.equals(key, rowKey);
    if (isNewKey && unmatchedCount > 0) {
      unmatchedCount--;
      emit(sourceRow, RowKind.INSERTED);
    } else if (row == null) {
      emit(sourceRow, RowKind.MATCH_COUNT).setLong(valueCount + 2, matchCount);
      isFinished = true;
    } else {
      key = rowKey;
      hasSourceRow &= !isNewKey;
      nextRow = null;
      switch (KINDS.get(row.getInt(valueCount))) {
        case SOURCE_ROW -> addSourceRow(row);
        case TARGET_ROW -> matchTargetRow(row);
        case MARKED_TARGET_ROW -> matchMarkedRow(row);
        default -> emit(row, RowKind.MISPLACED_SOURCE_ROW);
      }
    }
  }

  private void addSourceRow(InternalRow row) {
    if (hasSourceRow && !settings.keyIndexes().isEmpty()) {
      throw new SluiceException(
          ErrorCondition.DUPLICATE_KEY,
          "The key of %s is not unique: several rows have %s. Name unique columns in key_columns."
              .formatted(settings.sourceName(), describeKey(row)));
    }
    sourceRow = outputProjection.apply(row).copy();
    hasSourceRow = true;
    unmatchedCount++;
  }

  private void matchTargetRow(InternalRow row) {
    if (unmatchedCount == 0) {
      emit(row, settings.marksDeletes() ? RowKind.REPLACED : RowKind.DELETED);
      if (settings.marksDeletes()) {
        emit(requireLossless(row), RowKind.MARKED)
            .setLong(valueCount - 1, settings.markedAtMicros());
      }
      return;
    }
    unmatchedCount--;
    if (sourceValues.apply(sourceRow).equals(targetValues.apply(row))) {
      matchCount++;
      if (settings.retainsRows()) {
        emit(sourceRow, RowKind.RETAINED);
      }
    } else {
      emit(row, RowKind.REPLACED);
      emit(sourceRow, RowKind.UPDATED);
    }
  }

  private void matchMarkedRow(InternalRow row) {
    if (unmatchedCount > 0 && !settings.keyIndexes().isEmpty()) {
      unmatchedCount--;
      emit(row, RowKind.REPLACED);
      emit(sourceRow, RowKind.RESTORED);
    } else if (settings.retainsRows()) {
      emit(requireLossless(row), RowKind.RETAINED);
    }
  }

  /** The source no longer has a deleted row, so only the target's old value can be converted. */
  private InternalRow requireLossless(InternalRow row) {
    if (!row.isNullAt(valueCount + 3)) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_VALUE,
          "The type of the column '%s' of %s has changed, and cannot represent the value of a row that is marked as deleted. Update or delete that row in the target."
              .formatted(row.getUTF8String(valueCount + 3), settings.sourceName()));
    }
    return row;
  }

  private UnsafeRow emit(InternalRow row, RowKind kind) {
    UnsafeRow copy = outputProjection.apply(row).copy();
    copy.setInt(valueCount, kind.getCode());
    output.add(copy);
    return copy;
  }

  private String describeKey(InternalRow row) {
    return settings.keyIndexes().stream()
        .map(index -> {
          StructField field = settings.valueSchema().apply(index.intValue());
          return field.name()
              + " = "
              + CatalystTypeConverters.convertToScala(
                  row.get(index, field.dataType()), field.dataType());
        })
        .collect(Collectors.joining(" and "));
  }
}
