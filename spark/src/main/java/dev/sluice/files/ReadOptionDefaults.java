package dev.sluice.files;

import dev.sluice.interop.ScalaConverters;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/**
 * The values of Spark's options that describe the behavior of one of Sluice's readers. A read that
 * sets another value, or an option in {@code unsupportedOptions}, uses Spark's reader.
 */
record ReadOptionDefaults(Map<String, String> impliedValues, Set<String> unsupportedOptions) {
  boolean needsSparkReader(scala.collection.immutable.Map<String, String> providedOptions) {
    var options = new CaseInsensitiveStringMap(ScalaConverters.toJavaMap(providedOptions));
    return unsupportedOptions.stream().anyMatch(options::containsKey)
        || impliedValues.entrySet().stream()
            .anyMatch(implied ->
                !implied
                    .getValue()
                    .equalsIgnoreCase(options.getOrDefault(implied.getKey(), implied.getValue())));
  }

  /**
   * Returns {@code options} with each of {@code defaults} that it does not set in any letter case.
   */
  static scala.collection.immutable.Map<String, String> addDefaults(
      scala.collection.immutable.Map<String, String> options, Map<String, String> defaults) {
    Map<String, String> merged = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    merged.putAll(ScalaConverters.toJavaMap(options));
    defaults.forEach(merged::putIfAbsent);
    return ScalaConverters.toScalaMap(merged);
  }
}
