package dev.sluice.scan.reader.mysql;

import dev.sluice.scan.vector.ColumnWriter;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.util.stream.IntStream;

/** Decodes values in MySQL's text format, without allocation for common values. */
final class MySqlTextDecoder {
  private static final int DATE_LENGTH = "2000-01-01".length();
  private static final int SECONDS_LENGTH = "2000-01-01 00:00:00".length();
  private static final int MICROS_DIGITS = 6;
  private static final int ZERO_DATE = Integer.MIN_VALUE;

  private static final VarHandle LONG_VIEW =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ASCII_ZEROS = 0x3030_3030_3030_3030L;
  private static final int MONTHS_PER_YEAR = 12;
  private static final int FIRST_TABLE_YEAR = 1900;

  /** The epoch day on which each month of 200 years starts. */
  private static final int[] MONTH_STARTS =
      IntStream.range(0, 200 * MONTHS_PER_YEAR)
          .map(index -> (int) LocalDate.of(FIRST_TABLE_YEAR, 1, 1).plusMonths(index).toEpochDay())
          .toArray();

  private MySqlTextDecoder() {}

  /** Decodes {@code text} from {@code start}, inclusive, to {@code end}, exclusive. */
  static void decodeValue(ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    switch (writer.kind) {
      case BYTE ->
          writer.putLong(
              rowIndex, writer.checkRange(parseInteger(writer, text, start, end), Byte.MAX_VALUE));
      case SHORT ->
          writer.putLong(
              rowIndex, writer.checkRange(parseInteger(writer, text, start, end), Short.MAX_VALUE));
      case INT ->
          writer.putLong(
              rowIndex,
              writer.checkRange(parseInteger(writer, text, start, end), Integer.MAX_VALUE));
      case BOOLEAN, LONG -> writer.putLong(rowIndex, parseInteger(writer, text, start, end));
      case FLOAT, DOUBLE ->
          writer.putDouble(rowIndex, Double.parseDouble(toLatin1String(text, start, end)));
      case DECIMAL -> decodeDecimal(writer, rowIndex, text, start, end);
      case STRING, BINARY -> writer.putBytes(rowIndex, text, start, end - start);
      case DATE -> decodeDate(writer, rowIndex, text, start, end);
      case TIMESTAMP, TIMESTAMP_NTZ -> decodeTimestamp(writer, rowIndex, text, start, end);
      case ARRAY -> throw new IllegalStateException("MySQL has no arrays.");
    }
  }

  /**
   * Parses one to eight digits in the bytes of a long, without a branch on their number. Returns -1
   * for any other text, or if {@code text} ends within 8 bytes of {@code start}.
   */
  private static long parseShortNumber(byte[] text, int start, int end) {
    int length = end - start;
    if (length <= 0 || length > Long.BYTES || start + Long.BYTES > text.length) {
      return -1;
    }
    long digits =
        ((long) LONG_VIEW.get(text, start) ^ ASCII_ZEROS) << (Byte.SIZE * (Long.BYTES - length));
    // A byte above 9 has its high bit set, or gets it from the addition.
    if ((((digits + 0x7676_7676_7676_7676L) | digits) & 0x8080_8080_8080_8080L) != 0) {
      return -1;
    }
    long pairs = (digits * 10 + (digits >>> 8)) & 0x00ff_00ff_00ff_00ffL;
    long quadruples = (pairs * 100 + (pairs >>> 16)) & 0x0000_ffff_0000_ffffL;
    return (quadruples * 10_000 + (quadruples >>> 32)) & 0xffff_ffffL;
  }

  private static long parseInteger(ColumnWriter writer, byte[] text, int start, int end) {
    long value = parseShortNumber(text, start, end);
    return value >= 0 ? value : parseGeneralInteger(writer, text, start, end);
  }

  private static long parseGeneralInteger(ColumnWriter writer, byte[] text, int start, int end) {
    boolean negative = start < end && text[start] == '-';
    long value = 0;
    for (int i = negative ? start + 1 : start; i < end; i++) {
      int digit = text[i] - '0';
      if (digit < 0 || digit > 9 || i - start >= ColumnWriter.MAX_LONG_DIGITS) {
        return writer.parseInteger(toLatin1String(text, start, end));
      }
      value = value * 10 + digit;
    }
    return negative ? -value : value;
  }

  private static void decodeDecimal(
      ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    int pointIndex = end - writer.scale - 1;
    if (pointIndex > start && text[pointIndex] == '.') {
      long integerPart = parseShortNumber(text, start, pointIndex);
      long fraction = parseShortNumber(text, pointIndex + 1, end);
      if ((integerPart | fraction) >= 0) {
        writer.putUnscaled(
            rowIndex, integerPart * ColumnWriter.POWERS_OF_TEN[writer.scale] + fraction);
        return;
      }
    }
    decodeGeneralDecimal(writer, rowIndex, text, start, end);
  }

  private static void decodeGeneralDecimal(
      ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    boolean negative = text[start] == '-';
    long value = 0;
    int scale = 0;
    boolean plainNotation = true;
    for (int i = negative ? start + 1 : start; i < end; i++) {
      int digit = text[i] - '0';
      if (digit >= 0 && digit <= 9) {
        value = value * 10 + digit;
      } else {
        plainNotation &= text[i] == '.';
        scale = end - i - 1;
      }
    }
    int shift = writer.scale - scale;
    if (plainNotation && shift >= 0 && end - start + shift <= ColumnWriter.MAX_LONG_DIGITS) {
      writer.putUnscaled(rowIndex, (negative ? -value : value) * ColumnWriter.POWERS_OF_TEN[shift]);
    } else {
      writer.putDecimal(rowIndex, new BigDecimal(toLatin1String(text, start, end)));
    }
  }

  private static void decodeDate(
      ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    // Pushed date arithmetic returns a number of days.
    boolean isDateText = end - start >= DATE_LENGTH && text[start + 4] == '-';
    int days =
        isDateText
            ? parseEpochDay(writer, text, start)
            : (int) parseInteger(writer, text, start, end);
    if (days == ZERO_DATE) {
      writer.putNull(rowIndex);
    } else {
      writer.putLong(rowIndex, days);
    }
  }

  private static void decodeTimestamp(
      ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    // Pushed timestamp arithmetic returns "u" and the microseconds since the epoch.
    if (text[start] == 'u') {
      writer.putLong(rowIndex, parseInteger(writer, text, start + 1, end));
      return;
    }
    if (end - start < DATE_LENGTH || text[start + 4] != '-') {
      decodeEpochSeconds(writer, rowIndex, text, start, end);
      return;
    }
    int days = parseEpochDay(writer, text, start);
    if (days == ZERO_DATE) {
      writer.putNull(rowIndex);
      return;
    }
    long seconds = days * 86_400L;
    if (end - start >= SECONDS_LENGTH) {
      seconds +=
          parseTwoDigits(text, start + 11) * 3600
              + parseTwoDigits(text, start + 14) * 60
              + parseTwoDigits(text, start + 17);
    }
    int scale = end - start - SECONDS_LENGTH - 1;
    long micros =
        scale <= 0
            ? 0
            : parseInteger(writer, text, end - scale, end)
                * ColumnWriter.POWERS_OF_TEN[MICROS_DIGITS - scale];
    writer.putLong(rowIndex, seconds * 1_000_000 + micros);
  }

  /** A TIMESTAMP column is fetched as seconds since the epoch, and its zero date as 0. */
  private static void decodeEpochSeconds(
      ColumnWriter writer, int rowIndex, byte[] text, int start, int end) {
    long value = 0;
    int scale = 0;
    for (int i = start; i < end; i++) {
      if (text[i] == '.') {
        scale = end - i - 1;
      } else {
        value = value * 10 + text[i] - '0';
      }
    }
    if (value == 0) {
      writer.putNull(rowIndex);
    } else {
      writer.putLong(rowIndex, value * ColumnWriter.POWERS_OF_TEN[MICROS_DIGITS - scale]);
    }
  }

  private static int parseEpochDay(ColumnWriter writer, byte[] text, int offset) {
    int year = parseTwoDigits(text, offset) * 100 + parseTwoDigits(text, offset + 2);
    int month = parseTwoDigits(text, offset + 5);
    int day = parseTwoDigits(text, offset + 8);
    if (year == 0 || month == 0 || day == 0) {
      return ZERO_DATE;
    }
    int monthIndex = (year - FIRST_TABLE_YEAR) * MONTHS_PER_YEAR + month - 1;
    if (month <= MONTHS_PER_YEAR && monthIndex >= 0 && monthIndex + 1 < MONTH_STARTS.length) {
      int epochDay = MONTH_STARTS[monthIndex] + day - 1;
      if (epochDay < MONTH_STARTS[monthIndex + 1]) {
        return epochDay;
      }
    }
    try {
      return (int) LocalDate.of(year, month, day).toEpochDay();
    } catch (DateTimeException e) {
      throw writer.createOutOfRangeError(
          "the invalid date " + toLatin1String(text, offset, offset + DATE_LENGTH), "STRING");
    }
  }

  private static int parseTwoDigits(byte[] text, int offset) {
    return (text[offset] - '0') * 10 + text[offset + 1] - '0';
  }

  private static String toLatin1String(byte[] text, int start, int end) {
    return new String(text, start, end - start, StandardCharsets.ISO_8859_1);
  }
}
