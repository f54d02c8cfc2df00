package dev.sluice.suggestion;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.shim.CatalystShim;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowable;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.NoSuchNamespaceException;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.util.QuotingUtils;

/** Adds suggestions to Spark's errors, which keep their condition and their parameters. */
public final class NotFoundErrors {
  private static final String SUGGESTION_PREFIX = " Did you mean ";
  private static final Pattern END_OF_FIRST_LINE = Pattern.compile("(?= SQLSTATE: \\w++$|\\n|$)");

  private NotFoundErrors() {}

  /** Always throws Spark's error for the missing schema {@code namespace} of {@code catalog}. */
  public static RuntimeException rejectMissingSchema(String catalog, String[] namespace) {
    return rethrowWithSuggestions(
        SparkSession.active(),
        new NoSuchNamespaceException(
            Stream.concat(Stream.of(catalog), Stream.of(namespace)).toArray(String[]::new)));
  }

  /** Always throws {@code error}, with suggestions if it is about a missing name. */
  public static RuntimeException rethrowWithSuggestions(SparkSession session, Exception error) {
    return rethrowWithSuggestions(error, findSuggestions(session, error));
  }

  static RuntimeException rethrowWithSuggestions(Exception error, List<List<String>> suggestions) {
    if (suggestions.isEmpty()) {
      return SneakyThrows.rethrow(error);
    }
    String question =
        suggestions.stream()
            .map(parts -> QuotingUtils.quoteNameParts(ScalaConverters.toScalaSeq(parts)))
            .collect(Collectors.joining(" or ", SUGGESTION_PREFIX, "?"));
    if (!(error instanceof AnalysisException analysisError)) {
      // Of these errors, only CATALOG_NOT_FOUND has another class, whose message is immutable.
      throw new SluiceException(
          ErrorCondition.CATALOG_NOT_FOUND, "No catalog has that name." + question);
    }
    CatalystShim.replaceMessage(
        analysisError,
        END_OF_FIRST_LINE
            .matcher(analysisError.message())
            .replaceFirst(Matcher.quoteReplacement(question)));
    return SneakyThrows.rethrow(error);
  }

  /**
   * Returns none if a catalog cannot be listed, because that error must not replace {@code error}.
   */
  static List<List<String>> findSuggestions(SparkSession session, Exception error) {
    if (!(error instanceof SparkThrowable sparkError)
        || String.valueOf(error.getMessage()).contains(SUGGESTION_PREFIX)) {
      return List.of();
    }
    SimilarNames names = new SimilarNames(session);
    try {
      return switch (String.valueOf(sparkError.getCondition())) {
        case "TABLE_OR_VIEW_NOT_FOUND" ->
            parseName(sparkError, "relationName").map(names::findTables).orElse(List.of());
        case "SCHEMA_NOT_FOUND" ->
            parseName(sparkError, "schemaName").map(names::findSchemas).orElse(List.of());
        case "CATALOG_NOT_FOUND" ->
            parseName(sparkError, "catalogName").map(names::findCatalogs).orElse(List.of());
        default -> List.of();
      };
    } catch (Exception e) {
      error.addSuppressed(e);
      return List.of();
    }
  }

  private static Optional<List<String>> parseName(SparkThrowable error, String parameter) {
    return Optional.ofNullable(error.getMessageParameters().get(parameter))
        .map(name -> ScalaConverters.toJavaList(UnresolvedAttribute.parseAttributeName(name)));
  }
}
