package dev.sluice.procedure;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.health.MultipartIdentifierParser;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Declares the parameters of procedures, and reads their arguments. */
final class ProcedureArguments {
  private ProcedureArguments() {}

  static boolean getBoolean(Row arguments, int index, String name) {
    if (arguments.isNullAt(index)) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT, name + " must be true or false, not NULL.");
    }
    return arguments.getBoolean(index);
  }

  static List<String> parseKeyColumns(@Nullable String text) {
    List<List<String>> names =
        text == null ? List.of() : MultipartIdentifierParser.parse(text, "column");
    List<String> columns = names.stream().map(parts -> parts.get(0)).toList();
    if (names.stream().anyMatch(parts -> parts.size() > 1)
        || columns.stream().map(column -> column.toLowerCase(Locale.ROOT)).distinct().count()
            < columns.size()) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "key_columns must be different column names, separated by commas, but is '%s'."
              .formatted(text));
    }
    return columns;
  }

  static ProcedureParameter createOptionalParameter(
      String name, DataType type, String defaultValue, String comment) {
    return ProcedureParameter.in(name, type).defaultValue(defaultValue).comment(comment).build();
  }
}
