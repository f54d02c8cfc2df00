package dev.sluice.conf;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.units.ByteSize;
import java.util.function.Function;
import org.apache.spark.SparkConf;
import org.apache.spark.sql.internal.SQLConf;
import org.jspecify.annotations.Nullable;

/** A session setting: its key, type, default value and validation. */
public final class ConfEntry<T> {
  private final String key;
  private final String typeName;
  private final T defaultValue;
  private final Function<String, T> parser;

  private ConfEntry(String key, String typeName, T defaultValue, Function<String, T> parser) {
    this.key = key;
    this.typeName = typeName;
    this.defaultValue = defaultValue;
    this.parser = parser;
  }

  static ConfEntry<Boolean> ofBoolean(String key, boolean defaultValue) {
    return new ConfEntry<>(key, "boolean", defaultValue, value -> parseBoolean(key, value.strip()));
  }

  static ConfEntry<Long> ofCount(String key, long defaultValue) {
    return new ConfEntry<>(key, "integer", defaultValue, value -> parseSize(key, value));
  }

  static ConfEntry<Long> ofByteSize(String key, long defaultValue) {
    return new ConfEntry<>(key, "size", defaultValue, value -> parseSize(key, value));
  }

  static ConfEntry<String> ofString(String key, String defaultValue) {
    return new ConfEntry<>(key, "string", defaultValue, value -> value);
  }

  public String key() {
    return key;
  }

  String getTypeName() {
    return typeName;
  }

  T getDefaultValue() {
    return defaultValue;
  }

  /** Returns the value in the current session or task. */
  public T get() {
    return get(SQLConf.get());
  }

  /** Returns the value in {@code conf}, and throws {@link SluiceException} if it is invalid. */
  public T get(SQLConf conf) {
    return parseValue(conf.getConfString(key, null));
  }

  /** Returns the value with which the application started, which no session can change. */
  public T get(SparkConf conf) {
    return parseValue(conf.get(key, null));
  }

  private T parseValue(@Nullable String value) {
    return value == null ? defaultValue : parser.apply(value);
  }

  private static boolean parseBoolean(String key, String value) {
    if (!value.equalsIgnoreCase("true") && !value.equalsIgnoreCase("false")) {
      throw new SluiceException(
          ErrorCondition.INVALID_SETTING, key + " must be true or false, not '" + value + "'.");
    }
    return Boolean.parseBoolean(value);
  }

  private static long parseSize(String key, String value) {
    return ByteSize.parse(value)
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.INVALID_SETTING,
                key + " must be an integer, or a size such as 10GB, not '" + value + "'."));
  }
}
