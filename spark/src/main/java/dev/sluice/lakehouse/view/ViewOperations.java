package dev.sluice.lakehouse.view;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.lakehouse.BaseLakehouseCatalog;
import dev.sluice.lakehouse.CatalogErrors;
import dev.sluice.lakehouse.LakehouseLayout;
import dev.sluice.lakehouse.LakehouseLayout.Entry;
import dev.sluice.lakehouse.StagingDirectory;
import dev.sluice.lakehouse.ViewDefinition;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.TableIdentifier;
import org.apache.spark.sql.catalyst.analysis.SchemaUnsupported$;
import org.apache.spark.sql.catalyst.analysis.TableAlreadyExistsException;
import org.apache.spark.sql.catalyst.analysis.ViewSchemaMode;
import org.apache.spark.sql.catalyst.catalog.CatalogTable;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.plans.logical.CreateView;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.execution.command.CommandUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.util.SchemaUtils;
import scala.Option;

/** Creates, changes and drops the persistent views of a lakehouse. */
public final class ViewOperations {
  private final SparkSession session;
  private final LakehouseLayout lakehouse;

  public ViewOperations(SparkSession session, BaseLakehouseCatalog catalog) {
    this.session = session;
    this.lakehouse = catalog.openLakehouse();
  }

  public List<Identifier> listViews(List<String> schema) {
    String[] namespace = schema.toArray(String[]::new);
    if (lakehouse.isInformationSchema(namespace)) {
      return List.of();
    }
    return lakehouse.listEntries(lakehouse.requireSchema(namespace)).stream()
        .filter(Entry::isView)
        .map(Entry::toIdentifier)
        .toList();
  }

  public boolean viewExists(Identifier name) {
    return lakehouse.findEntry(name).filter(Entry::isView).isPresent();
  }

  /** Returns Spark's descriptor of a view, with the columns that a read would return now. */
  public Optional<CatalogTable> findDescriptor(Identifier name) {
    return lakehouse
        .findEntry(name)
        .filter(Entry::isView)
        .map(view -> readEvolvedDefinition(view).toCatalogTable(lakehouse, view));
  }

  public void createView(Identifier name, CreateView statement) {
    ViewQueryAnalyzer query =
        analyzeQuery(
            name, statement.originalText().get(), statement.query(), statement.collation());
    ViewDefinition definition =
        new ViewDefinition(
            query.captureQuery(ScalaConverters.toJavaList(statement.userSpecifiedColumns())),
            formatSchemaMode(statement.viewSchemaMode()),
            ScalaConverters.toOptional(statement.comment()).orElse(""),
            ScalaConverters.toOptional(statement.collation()).orElse(""),
            new TreeMap<>(ScalaConverters.toJavaMap(statement.properties())));
    Optional<Entry> existingEntry = lakehouse.findEntry(name);
    if (existingEntry.isPresent() && statement.allowExisting()) {
      return;
    }
    if (existingEntry.isPresent()) {
      if (!statement.replace()) {
        throw lakehouse.rejectExisting(name);
      }
      if (!existingEntry.get().isView()) {
        throw CatalogErrors.rejectViewReplacement(lakehouse.getFullName(name));
      }
      query.requireNoCycle(ViewDefinition.toTableIdentifier(lakehouse, existingEntry.get()));
      replaceDefinition(existingEntry.get(), definition);
      return;
    }
    requireDistinctColumns(definition);
    try {
      StagingDirectory staging = StagingDirectory.prepare(lakehouse, name);
      staging.buildAndPublish(() -> definition.write(lakehouse, staging.path()));
    } catch (Exception e) {
      boolean isCreatedConcurrently = e instanceof TableAlreadyExistsException;
      if (!isCreatedConcurrently || !(statement.allowExisting() || statement.replace())) {
        throw e;
      }
      createView(name, statement);
    }
  }

  public void replaceQuery(Identifier name, String sql, LogicalPlan parsedQuery) {
    Entry view = requireView(name);
    ViewDefinition oldDefinition = ViewDefinition.read(lakehouse, view);
    ViewQueryAnalyzer query =
        analyzeQuery(
            name, sql, parsedQuery, oldDefinition.toCatalogTable(lakehouse, view).collation());
    ViewDefinition.Query capturedQuery = query.captureQuery(List.of());
    query.requireNoCycle(ViewDefinition.toTableIdentifier(lakehouse, view));
    replaceDefinition(
        view, oldDefinition.withQueryAndProperties(capturedQuery, oldDefinition.properties()));
  }

  public void changeSchemaMode(Identifier name, ViewSchemaMode mode) {
    Entry view = requireView(name);
    replaceDefinition(view, readEvolvedDefinition(view).withSchemaMode(formatSchemaMode(mode)));
  }

  public void changeProperties(
      Identifier name, Map<String, String> addedProperties, List<String> removedKeys) {
    Entry view = requireView(name);
    ViewDefinition oldDefinition = ViewDefinition.read(lakehouse, view);
    Map<String, String> properties = new TreeMap<>(oldDefinition.properties());
    properties.putAll(addedProperties);
    removedKeys.forEach(properties::remove);
    oldDefinition
        .withQueryAndProperties(oldDefinition.query(), properties)
        .write(lakehouse, view.directory());
  }

  public void renameView(Identifier name, List<String> newName) {
    lakehouse.renameEntry(requireView(name), newName);
  }

  public void dropView(Identifier name, boolean ifExists) {
    Optional<Entry> entry = lakehouse.findEntry(name);
    if (entry.isEmpty() && (lakehouse.resumeInterruptedDrops(name) || ifExists)) {
      return;
    }
    if (entry.isPresent() && !entry.get().isView()) {
      throw CatalogErrors.rejectDrop(lakehouse.getFullName(name), "VIEW", "TABLE");
    }
    Entry view = entry.orElseThrow(() -> CatalogErrors.rejectMissing(lakehouse.getFullName(name)));
    uncacheView(view);
    lakehouse.dropEntry(view);
  }

  /** Returns the CREATE VIEW statement of the view {@code name}. */
  public String getCreateStatement(Identifier name) {
    Entry view = requireView(name);
    ViewDefinition definition = ViewDefinition.read(lakehouse, view);
    StringBuilder sql = new StringBuilder("CREATE VIEW ");
    sql.append(
        QuotingUtils.quoted(lakehouse.getFullName(view.toIdentifier()).toArray(String[]::new)));
    boolean hasSchemaEvolution = definition.schemaMode().equals("EVOLUTION");
    if (!hasSchemaEvolution) {
      sql.append(
          formatList(
              Stream.of(definition.query().parseSchema().fields())
                  .map(ViewOperations::formatColumn)));
    }
    if (!definition.comment().isEmpty()) {
      sql.append("\nCOMMENT ").append(formatLiteral(definition.comment()));
    }
    if (!definition.collation().isEmpty()) {
      sql.append("\nDEFAULT COLLATION ").append(definition.collation());
    }
    if (!definition.properties().isEmpty()) {
      Stream<String> pairs =
          definition.properties().entrySet().stream()
              .map(pair -> formatLiteral(pair.getKey()) + " = " + formatLiteral(pair.getValue()));
      sql.append("\nTBLPROPERTIES").append(formatList(pairs));
    }
    if (!definition.schemaMode().isEmpty()) {
      sql.append("\nWITH SCHEMA ").append(definition.schemaMode());
    }
    return sql.append("\nAS ").append(definition.query().sql()).toString();
  }

  private static String formatColumn(StructField field) {
    return QuotingUtils.quoteIfNeeded(field.name())
        + ScalaConverters.toOptional(field.getComment())
            .map(text -> " COMMENT " + formatLiteral(text))
            .orElse("");
  }

  private static String formatList(Stream<String> items) {
    return items.collect(Collectors.joining(", ", " (", ")"));
  }

  private static String formatLiteral(String text) {
    return Literal.create(text, DataTypes.StringType).sql();
  }

  private static String formatSchemaMode(ViewSchemaMode mode) {
    return mode instanceof SchemaUnsupported$ ? "" : mode.toString();
  }

  private ViewQueryAnalyzer analyzeQuery(
      Identifier name, String sql, LogicalPlan parsedQuery, Option<String> collation) {
    var view =
        new TableIdentifier(
            name.name(),
            Option.apply(String.join(".", name.namespace())),
            Option.apply(lakehouse.name()));
    return ViewQueryAnalyzer.analyze(session, view, sql, parsedQuery, collation);
  }

  private ViewDefinition readEvolvedDefinition(Entry view) {
    ViewDefinition definition = ViewDefinition.read(lakehouse, view);
    return ViewEvolutionRule.resolveColumns(
        session, definition, definition.toCatalogTable(lakehouse, view));
  }

  private void requireDistinctColumns(ViewDefinition definition) {
    SchemaUtils.checkColumnNameDuplication(
        ScalaConverters.toScalaSeq(List.of(definition.query().parseSchema().fieldNames())),
        session.sessionState().conf().caseSensitiveAnalysis());
  }

  private void replaceDefinition(Entry view, ViewDefinition definition) {
    requireDistinctColumns(definition);
    uncacheView(view);
    definition.write(lakehouse, view.directory());
  }

  /** Discards the cached rows of a view, and those of every query that reads it. */
  private void uncacheView(Entry entry) {
    CommandUtils.uncacheTableOrView(
        (org.apache.spark.sql.classic.SparkSession) session,
        ViewDefinition.toTableIdentifier(lakehouse, entry));
  }

  private Entry requireView(Identifier name) {
    return lakehouse
        .findEntry(name)
        .filter(Entry::isView)
        .orElseThrow(() -> CatalogErrors.rejectMissing(lakehouse.getFullName(name)));
  }
}
