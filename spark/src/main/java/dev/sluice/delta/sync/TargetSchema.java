package dev.sluice.delta.sync;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import dev.sluice.sync.SchemaChanges;
import dev.sluice.tablepair.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.delta.TypeWidening;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.delta.schema.SchemaUtils;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.AtomicType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Derives a target's new Delta metadata from its old metadata and its source's columns. */
final class TargetSchema {
  /** Names the source of a table that sync created. Sync changes no other table. */
  static final String SOURCE_PROPERTY = "sluice.sync.source";

  static final String COLUMN_MAPPING_PROPERTY = "delta.columnMapping.mode";
  private static final String DELETES_PROPERTY = "sluice.sync.deletes";
  private static final String CHANGE_FEED_PROPERTY = "delta.enableChangeDataFeed";

  /** Set while the change data feed is off for one commit. */
  private static final String SUSPENDED_FEED_PROPERTY = "sluice.sync.suspendedChangeDataFeed";

  private static final String TYPE_CHANGES_KEY = "delta.typeChanges";
  private static final Set<String> CHANGE_FEED_COLUMNS =
      Set.of("_change_type", "_commit_version", "_commit_timestamp");

  private final CopyDefinition copy;
  private final StructType oldSchema;
  private final StructType newSchema;
  private final String oldComment;
  private final SchemaChanges changes;

  /** A column that is not in {@code oldIds} or {@code newIds} is identified by its index. */
  TargetSchema(
      CopyDefinition copy,
      StructType oldSchema,
      String oldComment,
      Map<String, Integer> oldIds,
      Map<String, Integer> newIds) {
    this.copy = copy;
    this.oldSchema = oldSchema;
    this.newSchema = copy.getTargetSchema();
    this.oldComment = oldComment;
    this.changes = new SchemaChanges(toColumns(oldSchema, oldIds), toColumns(newSchema, newIds));
  }

  static TargetSchema forNewTable(CopyDefinition copy) {
    return new TargetSchema(copy, new StructType(), "", Map.of(), Map.of());
  }

  private List<SchemaChanges.Column> toColumns(StructType schema, Map<String, Integer> ids) {
    return IntStream.range(0, schema.size())
        .mapToObj(index -> {
          StructField field = schema.apply(index);
          boolean isMarkColumn =
              copy.marksDeletes() && field.name().equals(CopyDefinition.DELETED_AT);
          return new SchemaChanges.Column(
              field.name(),
              field.dataType().sql(),
              SourceTable.getComment(field),
              isMarkColumn ? -1 : ids.getOrDefault(field.name(), index));
        })
        .toList();
  }

  static boolean isCopyOf(Metadata metadata, TableName source) {
    return source.toString().equalsIgnoreCase(getProperties(metadata).get(SOURCE_PROPERTY));
  }

  /** Throws unless sync may change the table that has {@code metadata}. */
  static void checkTarget(Metadata metadata, TableName target, CopyDefinition copy) {
    Map<String, String> properties = getProperties(metadata);
    if (!isCopyOf(metadata, copy.sourceName())) {
      throw new SluiceException(
          ErrorCondition.INVALID_SYNC_TARGET,
          properties.containsKey(SOURCE_PROPERTY)
              ? "%s is a copy of %s, not of %s. Choose another target, or set its table property '%s' to the new source."
                  .formatted(
                      target, properties.get(SOURCE_PROPERTY), copy.sourceName(), SOURCE_PROPERTY)
              : "%s exists, and sync did not create it. Choose another target, or drop the table."
                  .formatted(target));
    }
    boolean hasMarkColumn =
        List.of(metadata.schema().fieldNames()).contains(CopyDefinition.DELETED_AT);
    if (hasMarkColumn && properties.containsKey(DELETES_PROPERTY) && !copy.marksDeletes()) {
      throw new SluiceException(
          ErrorCondition.INVALID_SYNC_TARGET,
          "%s keeps deleted rows. Pass deletes => 'mark', or unset its table property '%s' to let sync delete them."
              .formatted(target, DELETES_PROPERTY));
    }
    if (hasMarkColumn && !properties.containsKey(DELETES_PROPERTY) && copy.marksDeletes()) {
      throw new SluiceException(
          ErrorCondition.INVALID_SYNC_TARGET,
          "%s has a column %s that does not mark deleted rows. Sync it once with deletes => 'apply', which drops that column."
              .formatted(target, CopyDefinition.DELETED_AT));
    }
  }

  List<String> describeChanges() {
    List<String> descriptions = new ArrayList<>(changes.describeChanges());
    if (!oldComment.equals(copy.comment())) {
      descriptions.add("changed the comment of the table");
    }
    return descriptions;
  }

  /** Returns whether the old columns have the names, types and order of the new ones. */
  boolean hasSameColumns() {
    return oldSchema.size() == newSchema.size()
        && IntStream.range(0, newSchema.size())
            .allMatch(index ->
                oldSchema.apply(index).name().equals(newSchema.apply(index).name())
                    && hasSameType(oldSchema.apply(index), newSchema.apply(index)));
  }

  /** Returns whether the old data files cannot be read with the new schema. */
  boolean requiresRewrite() {
    return !changes.retainsAllNames()
        || (!allowsDeletionVectors() && !hasMetadataColumn(oldSchema))
        || IntStream.range(0, newSchema.size())
            .anyMatch(index ->
                findOldField(index)
                    .filter(old ->
                        !hasSameType(old, newSchema.apply(index))
                            && !isWidened(old, newSchema.apply(index)))
                    .isPresent());
  }

  /** Delta cannot read a deletion vector of a table that has a column named _metadata. */
  boolean allowsDeletionVectors() {
    return !hasMetadataColumn(newSchema);
  }

  private static boolean hasMetadataColumn(StructType schema) {
    return List.of(schema.fieldNames()).contains("_metadata");
  }

  /** Returns whether a column's name needs column mapping, which {@code metadata} lacks. */
  boolean requiresColumnMapping(Metadata metadata) {
    return !hasColumnMapping(metadata)
        && SchemaUtils.findInvalidColumnNamesInSchema(newSchema).nonEmpty();
  }

  /** Returns, for each new column, its value in a row that has the old columns by position. */
  List<Column> convertOldValues() {
    return IntStream.range(0, newSchema.size())
        .mapToObj(index -> {
          DataType type = newSchema.apply(index).dataType();
          return findOldField(index)
              .map(old -> convertValue(getOldColumn(old), old.dataType(), type))
              .orElseGet(() -> RowComparison.createNull(type));
        })
        .toList();
  }

  /**
   * Returns the name of a column whose value {@link #convertOldValues} changes, or NULL. Only a
   * marked row keeps such a value.
   */
  Column findLossyColumn() {
    Column name = RowComparison.createNull(DataTypes.StringType);
    for (int index = 0; index < newSchema.size() && copy.marksDeletes(); index++) {
      StructField field = newSchema.apply(index);
      Optional<StructField> old =
          findOldField(index)
              .filter(candidate -> !hasSameType(candidate, field) && !isWidened(candidate, field));
      if (old.isPresent()) {
        Column value = getOldColumn(old.get());
        Column roundTrip =
            convertValue(
                convertValue(value, old.get().dataType(), field.dataType()),
                field.dataType(),
                old.get().dataType());
        name = functions.when(roundTrip.eqNullSafe(value), name).otherwise(field.name());
      }
    }
    return name;
  }

  private static Column convertValue(Column value, DataType oldType, DataType newType) {
    if (oldType.sql().equals(newType.sql())) {
      return value;
    }
    return Cast.canAnsiCast(oldType, newType)
        ? value.try_cast(newType)
        : RowComparison.createNull(newType);
  }

  /** Returns {@code metadata} with the new columns, and with the features that they need. */
  Metadata updateMetadata(Metadata metadata, boolean isNewTable) {
    Map<String, String> properties = getProperties(metadata);
    resumeChangeFeed(properties);
    if (isNewTable) {
      properties.put(SOURCE_PROPERTY, copy.sourceName().toString());
      if (allowsDeletionVectors()) {
        properties.putIfAbsent("delta.enableDeletionVectors", "true");
      }
      if (Stream.of(newSchema.fieldNames())
          .noneMatch(name -> CHANGE_FEED_COLUMNS.contains(name.toLowerCase(Locale.ROOT)))) {
        properties.putIfAbsent(CHANGE_FEED_PROPERTY, "true");
      }
      if (requiresColumnMapping(metadata)) {
        properties.put(COLUMN_MAPPING_PROPERTY, "name");
      }
    }
    properties.compute(DELETES_PROPERTY, (key, value) -> copy.marksDeletes() ? "mark" : null);
    // While the feed is on, Delta rejects rows in a commit that starts column mapping or drops a
    // mapped column.
    boolean isMapped =
        !properties.getOrDefault(COLUMN_MAPPING_PROPERTY, "none").equalsIgnoreCase("none");
    if (isMapped
        && (isNewTable || !changes.retainsAllNames())
        && Boolean.parseBoolean(properties.get(CHANGE_FEED_PROPERTY))) {
      properties.put(CHANGE_FEED_PROPERTY, "false");
      properties.put(SUSPENDED_FEED_PROPERTY, "true");
    }
    Map<String, StructField> oldFields =
        isNewTable
            ? Map.of()
            : Stream.of(metadata.schema().fields())
                .collect(Collectors.toMap(StructField::name, field -> field));
    StructType schema =
        new StructType(
            Stream.of(newSchema.fields())
                .map(field ->
                    Optional.ofNullable(oldFields.get(field.name()))
                        .map(old -> updateField(old, field, properties))
                        .orElse(field))
                .toArray(StructField[]::new));
    Map<String, @Nullable Object> fields = new HashMap<>();
    fields.put("schemaString", schema.json());
    fields.put("description", copy.comment().isEmpty() ? null : copy.comment());
    fields.put("configuration", ScalaConverters.toScalaMap(properties));
    return CaseClassCopier.with(metadata, fields);
  }

  /** Keeps the old field's physical name and ID, and those of its nested fields. */
  private StructField updateField(
      StructField old, StructField field, Map<String, String> properties) {
    MetadataBuilder builder =
        new MetadataBuilder()
            .withMetadata(old.metadata())
            .remove("comment")
            .withMetadata(field.metadata());
    if (requiresRewrite()) {
      builder.remove(TYPE_CHANGES_KEY);
    } else if (!hasSameType(old, field)) {
      properties.put("delta.enableTypeWidening", "true");
      var earlierChanges =
          old.metadata().contains(TYPE_CHANGES_KEY)
              ? List.of(old.metadata().getMetadataArray(TYPE_CHANGES_KEY))
              : List.<org.apache.spark.sql.types.Metadata>of();
      var change =
          new MetadataBuilder()
              .putString("fromType", old.dataType().typeName())
              .putString("toType", field.dataType().typeName())
              .build();
      builder.putMetadataArray(
          TYPE_CHANGES_KEY,
          Stream.concat(earlierChanges.stream(), Stream.of(change))
              .toArray(org.apache.spark.sql.types.Metadata[]::new));
    }
    return new StructField(
        field.name(),
        hasSameType(old, field) ? old.dataType() : field.dataType(),
        true,
        builder.build());
  }

  /** Turns the change data feed on if a sync has turned it off, and returns whether it has. */
  static boolean resumeChangeFeed(Map<String, String> properties) {
    boolean isSuspended = properties.remove(SUSPENDED_FEED_PROPERTY) != null;
    if (isSuspended) {
      properties.put(CHANGE_FEED_PROPERTY, "true");
    }
    return isSuspended;
  }

  /** Returns a modifiable copy of the table's properties. */
  static Map<String, String> getProperties(Metadata metadata) {
    return new HashMap<>(ScalaConverters.toJavaMap(metadata.configuration()));
  }

  private static boolean hasColumnMapping(Metadata metadata) {
    return !metadata.columnMappingMode().name().equals("none");
  }

  private Optional<StructField> findOldField(int newIndex) {
    return changes.findOrigin(newIndex).map(oldSchema::apply);
  }

  private Column getOldColumn(StructField old) {
    return functions.col(RowComparison.getColumnName(oldSchema.fieldIndex(old.name())));
  }

  /** Ignores nullability and the metadata of nested fields. */
  private static boolean hasSameType(StructField old, StructField field) {
    return old.dataType().sql().equals(field.dataType().sql());
  }

  private static boolean isWidened(StructField old, StructField field) {
    return old.dataType() instanceof AtomicType oldType
        && field.dataType() instanceof AtomicType newType
        && TypeWidening.isTypeChangeSupported(oldType, newType);
  }
}
