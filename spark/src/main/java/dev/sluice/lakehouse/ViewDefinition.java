package dev.sluice.lakehouse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import dev.sluice.shim.CatalogTableShim;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.catalog.CatalogStorageFormat;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.catalog.CatalogTableType;
import org.apache.spark.sql.catalyst.util.CharVarcharUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * The stored definition of a view; docs/lakehouses.md describes the fields. An empty string means
 * that a field is not set.
 *
 * @param schemaMode Spark's name for the view's schema binding mode
 */
public record ViewDefinition(
    Query query,
    String schemaMode,
    String comment,
    String collation,
    Map<String, String> properties) {
  static final String FILE_NAME = "_view.json";

  /**
   * The query, and the context in which it was analyzed.
   *
   * @param catalog the current catalog; empty for the view's own catalog, which may be renamed
   * @param columns the view's columns, in Spark's JSON for a struct
   * @param output the query's own names for those columns
   */
  public record Query(
      String sql,
      String catalog,
      List<String> namespace,
      Map<String, String> settings,
      JsonNode columns,
      List<String> output) {
    public StructType parseSchema() {
      return (StructType) DataType.fromJson(columns.toString());
    }

    public Query withColumns(StructType newColumns, List<String> newOutput) {
      return new Query(
          sql,
          catalog,
          namespace,
          settings,
          LakehouseJsonFile.parseTree(newColumns.json()),
          newOutput);
    }
  }

  public static ViewDefinition read(LakehouseLayout lakehouse, Entry view) {
    return getJsonFile(lakehouse, view.directory())
        .read()
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.CORRUPT_METADATA,
                "Cannot read the view in " + view.directory() + "."));
  }

  public void write(LakehouseLayout lakehouse, Path directory) {
    getJsonFile(lakehouse, directory).write(this);
  }

  private static LakehouseJsonFile<ViewDefinition> getJsonFile(
      LakehouseLayout lakehouse, Path directory) {
    return new LakehouseJsonFile<>(
        lakehouse.fileIo(), new Path(directory, FILE_NAME), ViewDefinition.class);
  }

  public ViewDefinition withQueryAndProperties(Query newQuery, Map<String, String> newProperties) {
    return new ViewDefinition(newQuery, schemaMode, comment, collation, newProperties);
  }

  public ViewDefinition withSchemaMode(String newSchemaMode) {
    return new ViewDefinition(query, newSchemaMode, comment, collation, properties);
  }

  /**
   * Returns a descriptor that Spark resolves like a view of {@code spark_catalog}, in every kind of
   * session.
   */
  public CatalogTable toCatalogTable(LakehouseLayout lakehouse, Entry view) {
    List<String> catalogAndNamespace = new ArrayList<>(query.namespace());
    catalogAndNamespace.add(0, query.catalog().isEmpty() ? lakehouse.name() : query.catalog());
    Map<String, String> tableProperties = new HashMap<>(properties);
    putList(
        tableProperties,
        "view.catalogAndNamespace.numParts",
        "view.catalogAndNamespace.part.",
        catalogAndNamespace);
    putList(tableProperties, "view.query.out.numCols", "view.query.out.col.", query.output());
    // A view that was created without this setting keeps Spark's readers in any session.
    tableProperties.put("view.sqlConfig." + SluiceConf.FILE_READERS_ENABLED.key(), "false");
    query.settings().forEach((key, value) -> tableProperties.put("view.sqlConfig." + key, value));
    if (!schemaMode.isEmpty()) {
      tableProperties.put("view.schemaMode", schemaMode);
    }
    return CatalogTableShim.of(
        Map.of(
            "identifier",
            toTableIdentifier(lakehouse, view),
            "tableType",
            CatalogTableType.VIEW(),
            "storage",
            CatalogStorageFormat.empty(),
            "schema",
            CharVarcharUtils.replaceCharVarcharWithStringInSchema(query.parseSchema()),
            // The file has no creation time, and the default is the current time.
            "createTime",
            0L,
            "properties",
            ScalaConverters.toScalaMap(tableProperties),
            "viewText",
            Option.apply(query.sql()),
            "viewOriginalText",
            Option.apply(query.sql()),
            "comment",
            toNonEmptyOption(comment),
            "collation",
            toNonEmptyOption(collation)));
  }

  public static TableIdentifier toTableIdentifier(LakehouseLayout lakehouse, Entry view) {
    Path directory = view.directory();
    return new TableIdentifier(
        directory.getName(),
        Option.apply(directory.getParent().getName()),
        Option.apply(lakehouse.name()));
  }

  private static void putList(
      Map<String, String> properties, String sizeKey, String itemPrefix, List<String> items) {
    properties.put(sizeKey, String.valueOf(items.size()));
    for (int i = 0; i < items.size(); i++) {
      properties.put(itemPrefix + i, items.get(i));
    }
  }

  private static Option<String> toNonEmptyOption(String text) {
    return text.isEmpty() ? Option.empty() : Option.apply(text);
  }
}
