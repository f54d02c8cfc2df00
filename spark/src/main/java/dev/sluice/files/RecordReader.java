package dev.sluice.files;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/** Iterates over the records of one file, and closes the file after the last. */
abstract class RecordReader<T> implements Iterator<T>, Closeable {
  private static final int MAX_QUOTED_LENGTH = 200;

  private final Path file;
  private @Nullable T nextRecord;
  private boolean isFinished;

  RecordReader(Path file) {
    this.file = file;
  }

  /** Returns null at the end of the file. */
  abstract @Nullable T readRecord() throws IOException;

  /** Returns the line on which the record that was read last starts. */
  abstract long getLineNumber();

  final SluiceException createError(String reason) {
    return new SluiceException(
        ErrorCondition.MALFORMED_RECORD,
        "Line %s of %s: %s".formatted(getLineNumber(), file, reason));
  }

  /** Shortens text from a file for an error message. */
  static String abbreviateText(String text) {
    return StringUtils.abbreviate(text, MAX_QUOTED_LENGTH);
  }

  @Override
  public final boolean hasNext() {
    try {
      if (nextRecord == null && !isFinished) {
        nextRecord = readRecord();
        isFinished = nextRecord == null;
        if (isFinished) {
          close();
        }
      }
      return nextRecord != null;
    } catch (CharacterCodingException e) {
      // The decoder reads ahead of the parser, so the line of the invalid bytes is unknown.
      throw new SluiceException(
          ErrorCondition.MALFORMED_RECORD,
          "%s is not text in the expected encoding. Save it as UTF-8, or set the option encoding, such as 'windows-1252'."
              .formatted(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public final T next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    T result = Objects.requireNonNull(nextRecord);
    nextRecord = null;
    return result;
  }
}
