package dev.sluice.lakehouse;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.suggestion.NotFoundErrors;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.NoSuchTableException;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.delta.DeltaErrors;
import org.apache.spark.sql.errors.QueryCompilationErrors;

/**
 * Throws the error conditions of {@code spark_catalog}. Each method always throws. A condition is
 * built by name where Spark's factory for it differs between versions.
 */
public final class CatalogErrors {
  private CatalogErrors() {}

  public static RuntimeException rejectMissing(List<String> name) {
    return NotFoundErrors.rethrowWithSuggestions(
        SparkSession.active(), new NoSuchTableException(ScalaConverters.toScalaSeq(name)));
  }

  public static RuntimeException rejectDrop(
      List<String> name, String expectedType, String actualType) {
    return SneakyThrows.rethrow(
        QueryCompilationErrors.wrongCommandForObjectTypeError(
            "DROP " + expectedType,
            expectedType,
            String.join(".", name),
            actualType,
            "DROP " + actualType));
  }

  static RuntimeException rejectTimeTravel(TableIdentifier view) {
    return SneakyThrows.rethrow(
        QueryCompilationErrors.timeTravelUnsupportedError(view.quotedString()));
  }

  static RuntimeException rejectAlterTable(TableIdentifier view) {
    return SneakyThrows.rethrow(
        QueryCompilationErrors.cannotAlterViewWithAlterTableError(view.table()));
  }

  static RuntimeException rejectTableReplacement(TableIdentifier view) {
    return SneakyThrows.rethrow(DeltaErrors.cannotWriteIntoView(view));
  }

  static RuntimeException rejectConversion(TableIdentifier view) {
    return SneakyThrows.rethrow(
        DeltaErrors.operationNotSupportedException("Converting a view to a Delta table", view));
  }

  static RuntimeException rejectInsert(TableIdentifier view) {
    return raiseCondition(
        "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
        Map.of("viewName", view.quotedString(), "operation", "INSERT"));
  }

  public static RuntimeException rejectViewReplacement(List<String> table) {
    return raiseCondition(
        "EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE",
        Map.of("tableName", quoteAll(table, "."), "operation", "CREATE OR REPLACE VIEW"));
  }

  public static RuntimeException rejectColumnCount(
      TableIdentifier view, List<String> viewColumns, List<String> queryColumns) {
    return raiseCondition(
        "CREATE_VIEW_COLUMN_ARITY_MISMATCH."
            + (viewColumns.size() > queryColumns.size() ? "NOT_ENOUGH" : "TOO_MANY")
            + "_DATA_COLUMNS",
        Map.of(
            "viewName", view.quotedString(),
            "viewColumns", quoteAll(viewColumns, ", "),
            "dataColumns", quoteAll(queryColumns, ", ")));
  }

  public static RuntimeException rejectTemporaryObject(
      TableIdentifier view, String type, String name) {
    return raiseCondition(
        "INVALID_TEMP_OBJ_REFERENCE",
        Map.of(
            "obj",
            "VIEW",
            "objName",
            view.quotedString(),
            "tempObj",
            type,
            "tempObjName",
            QuotingUtils.quoteIdentifier(name)));
  }

  public static RuntimeException rejectCycle(List<TableIdentifier> path) {
    List<String> names = path.stream().map(TableIdentifier::quotedString).toList();
    return raiseCondition(
        "RECURSIVE_VIEW", Map.of("viewIdent", names.get(0), "newPath", String.join(" -> ", names)));
  }

  private static RuntimeException raiseCondition(String condition, Map<String, String> parameters) {
    return SneakyThrows.rethrow(
        new AnalysisException(condition, ScalaConverters.toScalaMap(parameters)));
  }

  private static String quoteAll(List<String> names, String separator) {
    return names.stream().map(QuotingUtils::quoteIdentifier).collect(Collectors.joining(separator));
  }
}
