package dev.sluice.sql;

import dev.sluice.ir.ArithmeticMode;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Predicates on a value that Spark extracts from JSON text. */
public final class JsonPredicates {
  /** Spark reformats objects, arrays and numbers, and has its own text for null and infinity. */
  private static final Pattern REFORMATTED_VALUE =
      Pattern.compile("(?s)[-0-9{\\[\"].*|null|Infinity");

  private static final Set<Operator> EXTRACTIONS =
      Set.of(Operator.JSON_TEXT, Operator.VARIANT_VALUE, Operator.TRY_VARIANT_VALUE);

  private JsonPredicates() {}

  /**
   * Returns whether {@code extraction} results in {@code text} only for a string or a token that is
   * written so, apart from escape sequences. A variant also formats 42.0 as 42.
   */
  public static boolean isVerbatim(Operator extraction, String text) {
    return !REFORMATTED_VALUE.matcher(text).matches()
        || (extraction == Operator.JSON_TEXT && text.matches("[1-9][0-9]*"));
  }

  /**
   * Returns a superset of an equality or IN predicate on an extracted value: the document contains
   * one of the constants, or an escape sequence. It does not depend on the source's JSON parser.
   */
  static Optional<Scalar> findTextSearch(Scalar condition) {
    if (!(condition instanceof Scalar.Call comparison)
        || (comparison.op() != Operator.EQUAL && comparison.op() != Operator.IN)
        || !(comparison.getArg(0) instanceof Scalar.Call extraction)
        || !EXTRACTIONS.contains(extraction.op())) {
      return Optional.empty();
    }
    List<Scalar> searches = new ArrayList<>();
    for (Scalar item : comparison.args().subList(1, comparison.args().size())) {
      if (!(item instanceof Scalar.Literal literal)
          || !(literal.value() instanceof String text)
          || !isVerbatim(extraction.op(), text)) {
        return Optional.empty();
      }
      searches.add(createSearch(extraction.getArg(0), text));
    }
    searches.add(createSearch(extraction.getArg(0), "\\"));
    return Optional.of(
        new Scalar.Call(Operator.OR, searches, ScalarType.BOOLEAN, ArithmeticMode.ANSI));
  }

  private static Scalar createSearch(Scalar document, String text) {
    return Scalar.createPredicate(
        Operator.LIKE, document, Scalar.Literal.of("%" + text.replaceAll("[!%_]", "!$0") + "%"));
  }
}
