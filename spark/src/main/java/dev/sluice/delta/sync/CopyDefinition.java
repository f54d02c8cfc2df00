package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.connector.CachingRemoteMetadata;
import dev.sluice.tablepair.TableName;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * The columns and the key that a target must have.
 *
 * @param keyColumns empty if a row is identified by all its values
 * @param hasDeclaredKey whether the source declares {@code keyColumns} as unique
 */
record CopyDefinition(
    TableName sourceName,
    StructType sourceSchema,
    String comment,
    List<String> keyColumns,
    boolean hasDeclaredKey,
    boolean marksDeletes) {
  static final String DELETED_AT = "_deleted_at";

  /**
   * For a single table, the requested key overrides the declared one, and its columns must exist.
   */
  static CopyDefinition of(
      TableName name, SourceTable source, SyncOptions options, boolean isSingleTable) {
    StructType schema = source.getSchema();
    List<String> columnNames = List.of(schema.fieldNames());
    checkColumnNames(name, columnNames, options.marksDeletes());
    List<String> declaredKey =
        source.getDetails().keyColumns().stream().allMatch(columnNames::contains)
            ? source.getDetails().keyColumns()
            : List.of();
    List<String> requestedKey =
        options.keyColumns().stream()
            .flatMap(column -> CachingRemoteMetadata.resolveName(column, columnNames).stream())
            .toList();
    boolean hasRequestedKey =
        !requestedKey.isEmpty() && requestedKey.size() == options.keyColumns().size();
    if (isSingleTable && !hasRequestedKey && !options.keyColumns().isEmpty()) {
      throw new SluiceException(
          ErrorCondition.COLUMN_NOT_FOUND,
          "key_columns is %s, but the columns of %s are %s."
              .formatted(options.keyColumns(), name, columnNames));
    }
    List<String> key =
        hasRequestedKey && (isSingleTable || declaredKey.isEmpty()) ? requestedKey : declaredKey;
    return new CopyDefinition(
        name,
        schema,
        source.getDetails().comment(),
        key,
        !key.isEmpty() && key.equals(declaredKey),
        options.marksDeletes());
  }

  private static void checkColumnNames(
      TableName name, List<String> columnNames, boolean marksDeletes) {
    if (columnNames.isEmpty()) {
      throw new SluiceException(
          ErrorCondition.UNSUPPORTED_OPERATION,
          name + " has no columns, and a Delta table needs one.");
    }
    Set<String> usedNames = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (String column : columnNames) {
      if (!usedNames.add(column)) {
        throw new SluiceException(
            ErrorCondition.COLUMN_ALREADY_EXISTS,
            "%s has two columns named '%s' in different letter case, which a Delta table cannot have. Sync a view that renames one."
                .formatted(name, column));
      }
    }
    if (marksDeletes && usedNames.contains(DELETED_AT)) {
      throw new SluiceException(
          ErrorCondition.COLUMN_ALREADY_EXISTS,
          "deletes => 'mark' adds the column %s, which %s has already."
              .formatted(DELETED_AT, name));
    }
  }

  StructType getTargetSchema() {
    return marksDeletes ? sourceSchema.add(DELETED_AT, DataTypes.TimestampType) : sourceSchema;
  }

  List<Integer> getKeyIndexes() {
    return keyColumns.stream().map(sourceSchema::fieldIndex).toList();
  }

  /** Returns text that changes with everything here that determines the target's rows. */
  String describeRows() {
    return String.join(
        "\0",
        sourceName.toString(),
        joinFields(field -> field.name() + "\0" + field.dataType().sql()),
        keyColumns.toString(),
        hasDeclaredKey + " " + marksDeletes);
  }

  String describeComments() {
    return comment + "\0" + joinFields(SourceTable::getComment);
  }

  private String joinFields(Function<StructField, String> formatter) {
    return Stream.of(sourceSchema.fields()).map(formatter).collect(Collectors.joining("\0"));
  }
}
