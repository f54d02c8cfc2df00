package dev.sluice.pushdown.translate;

import com.ibm.icu.lang.UCharacter;
import com.ibm.icu.text.UnicodeSet;
import dev.sluice.env.SluiceEnv;
import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.CaseTable;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Lower;
import org.apache.spark.sql.catalyst.expressions.Upper;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataTypes;

/**
 * Spark's lower or upper, which no source computes for all of Unicode. For a comparison with known
 * characters, a source can replace the few characters whose mapping affects the comparison.
 */
final class CaseMapping {
  private static final int MAX_REPLACEMENTS = 40;
  private static final int MAX_VARIANTS = 64;

  /** The lowercase form of a capital sigma depends on the adjacent characters. */
  private static final String LOWERCASE_SIGMAS = "σς";

  /**
   * In some locales, a source's mapping of these or of the preceding letter depends on the context.
   */
  private static final Pattern CONTEXTUAL_CHARACTER = Pattern.compile("[\\p{M}\\p{IsGreek}]");

  private static final class MappingCache {
    private final Map<Boolean, CaseMapping> mappingsByIsLower = new ConcurrentHashMap<>();
  }

  private final boolean isLower;
  private final CaseTable table;

  /** Reads the tables from Spark's own version of ICU. */
  private CaseMapping(boolean isLower) {
    Map<String, String> replacements = new LinkedHashMap<>();
    for (String character : new UnicodeSet("[:Changes_When_Casemapped:]")) {
      String replacement =
          isLower
              ? UCharacter.toLowerCase(Locale.ROOT, character)
              : UCharacter.toUpperCase(Locale.ROOT, character);
      if (!replacement.equals(character)) {
        replacements.put(character, replacement);
      }
    }
    this.isLower = isLower;
    this.table =
        new CaseTable(
            replacements,
            readCodePoints("[[:Cased:]-[:Case_Ignorable:]]"),
            readCodePoints("[:Case_Ignorable:]"));
  }

  private static BitSet readCodePoints(String pattern) {
    BitSet codePoints = new BitSet();
    new UnicodeSet(pattern)
        .ranges()
        .forEach(range -> codePoints.set(range.codepoint, range.codepointEnd + 1));
    return codePoints;
  }

  static void requireIcuMappings() {
    // Without ICU, Spark uses the JVM's locale. With it, a few default locales have their own
    // mappings.
    UnsupportedPushdownException.throwUnless(
        SQLConf.get()
                .getConfString("spark.sql.icu.caseMappings.enabled", "true")
                .equalsIgnoreCase("true")
            && !Set.of("tr", "az", "lt", "el", "hy").contains(Locale.getDefault().getLanguage()),
        "Spark's case mapping depends on the JVM's locale");
  }

  static Optional<CaseMapping> of(Expression expression) {
    if (!(expression instanceof Lower || expression instanceof Upper)
        || !expression.dataType().equals(DataTypes.StringType)) {
      return Optional.empty();
    }
    requireIcuMappings();
    return Optional.of(
        SluiceEnv.get()
            .getJvmService(MappingCache.class, MappingCache::new)
            .mappingsByIsLower
            .computeIfAbsent(expression instanceof Lower, CaseMapping::new));
  }

  Scalar getTableLiteral() {
    return new Scalar.Literal(table, ScalarType.STRING);
  }

  /**
   * Returns an expression that matches a pattern made of {@code characters} exactly when the
   * case-mapped {@code text} does.
   *
   * @param isRelevant selects further replacements that affect the match, by their results
   */
  Scalar mapForComparison(
      Scalar text,
      String characters,
      Predicate<String> isRelevant,
      ScalarTranslator scalarTranslator) {
    Operator asciiMapping = isLower ? Operator.LOWER_ASCII : Operator.UPPER_ASCII;
    boolean mapsAscii = scalarTranslator.supports(asciiMapping);
    List<Map.Entry<String, String>> relevantReplacements =
        table.getReplacements().entrySet().stream()
            .filter(entry -> !mapsAscii || !SqlLiterals.isAscii(entry.getKey()))
            .filter(
                entry -> characters.contains(entry.getKey()) || isRelevant.test(entry.getValue()))
            .toList();
    boolean hasSigma =
        characters.chars().anyMatch(character -> LOWERCASE_SIGMAS.indexOf(character) >= 0);
    if (hasSigma || relevantReplacements.size() > MAX_REPLACEMENTS) {
      Operator mapping = isLower ? Operator.LOWER : Operator.UPPER;
      UnsupportedPushdownException.throwUnless(
          scalarTranslator.supports(mapping),
          hasSigma
              ? "the lowercase form of sigma depends on the adjacent characters"
              : "Spark's case mapping would need more than " + MAX_REPLACEMENTS + " replacements");
      return Scalar.createCall(mapping, ScalarType.STRING, text, getTableLiteral());
    }
    Scalar result = mapsAscii ? Scalar.createCall(asciiMapping, ScalarType.STRING, text) : text;
    for (Map.Entry<String, String> entry : relevantReplacements) {
      result =
          Scalar.createCall(
              Operator.REPLACE,
              ScalarType.STRING,
              result,
              Scalar.Literal.of(entry.getKey()),
              Scalar.Literal.of(entry.getValue()));
    }
    return result;
  }

  /**
   * Returns a predicate on the source's own function that is true if Spark maps {@code text} to one
   * of {@code literals}. Such a text results from a literal by undoing replacements. Each
   * replacement is either undone in the variants, or listed in the probes, which disable the
   * predicate unless the source's locale has it too.
   */
  Optional<Scalar> findIndexPredicate(Scalar text, List<String> literals) {
    if (literals.stream().anyMatch(literal -> CONTEXTUAL_CHARACTER.matcher(literal).find())) {
      return Optional.empty();
    }
    List<Map.Entry<String, String>> replacements =
        table.getReplacements().entrySet().stream()
            .filter(
                entry -> literals.stream().anyMatch(literal -> literal.contains(entry.getValue())))
            .toList();
    List<Map.Entry<String, String>> nonAscii =
        replacements.stream().filter(entry -> !SqlLiterals.isAscii(entry.getKey())).toList();
    List<String> variants = new ArrayList<>();
    literals.forEach(literal -> addVariants("", literal, nonAscii, variants));
    boolean listsVariants = variants.size() <= MAX_VARIANTS;
    List<Map.Entry<String, String>> probed =
        replacements.stream().filter(entry -> !listsVariants || !nonAscii.contains(entry)).toList();
    List<Scalar> args = new ArrayList<>(List.of(text, Scalar.Literal.of(isLower)));
    args.add(
        Scalar.Literal.of(probed.stream().map(Map.Entry::getKey).collect(Collectors.joining(" "))));
    args.add(
        Scalar.Literal.of(
            probed.stream().map(Map.Entry::getValue).collect(Collectors.joining(" "))));
    (listsVariants ? variants : literals).forEach(variant -> args.add(Scalar.Literal.of(variant)));
    return Optional.of(
        new Scalar.Call(
            Operator.MAY_EQUAL_IGNORING_CASE, args, ScalarType.BOOLEAN, ArithmeticMode.ANSI));
  }

  /** Adds {@code prefix} with each variant of {@code suffix}, until there are too many. */
  private static void addVariants(
      String prefix,
      String suffix,
      List<Map.Entry<String, String>> replacements,
      List<String> variants) {
    variants.add(prefix + suffix);
    for (int index = 0; index < suffix.length(); index++) {
      for (Map.Entry<String, String> entry : replacements) {
        if (variants.size() <= MAX_VARIANTS && suffix.startsWith(entry.getValue(), index)) {
          addVariants(
              prefix + suffix.substring(0, index) + entry.getKey(),
              suffix.substring(index + entry.getValue().length()),
              replacements,
              variants);
        }
      }
    }
  }
}
