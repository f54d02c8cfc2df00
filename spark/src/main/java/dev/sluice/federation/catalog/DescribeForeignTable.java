package dev.sluice.federation.catalog;

import dev.sluice.connector.TableDefinition;
import dev.sluice.connector.TableInspector;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.catalyst.analysis.ResolvedTable;
import org.apache.spark.sql.catalyst.plans.logical.DescribeRelation;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.read.SupportsReportStatistics;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** DESCRIBE EXTENDED of a foreign table. docs/connections.md specifies the rows. */
public final class DescribeForeignTable {
  private DescribeForeignTable() {}

  public static Optional<Supplier<List<Row>>> findImplementation(LogicalPlan plan) {
    return plan instanceof DescribeRelation describe
            && describe.isExtended()
            && describe.relation() instanceof ResolvedTable resolved
            && resolved.catalog() instanceof BaseForeignCatalog catalog
            && resolved.table() instanceof ForeignTable table
        ? Optional.of(
            () -> describeTable(catalog, catalog.resolveIdentifier(resolved.identifier()), table))
        : Optional.empty();
  }

  private static List<Row> describeTable(
      BaseForeignCatalog catalog, Identifier name, ForeignTable table) {
    TableDefinition definition =
        TableDefinition.read(table.source(), name.namespace()[0], name.name());
    List<Row> rows = new ArrayList<>();
    for (Column column : table.columns()) {
      rows.add(
          RowFactory.create(column.name(), column.dataType().simpleString(), column.comment()));
    }
    addSection(
        rows,
        "Detailed Table Information",
        Stream.of(
                createRow("Catalog", catalog.name()),
                createRow("Database", name.namespace()[0]),
                createRow("Table", name.name()),
                createRow("Type", definition.summary().kind()),
                createRow("Provider", table.source().getFactory().getName()),
                createRow("Comment", definition.summary().comment()),
                createRow("Statistics", formatStatistics(table)))
            .filter(row -> !row.getString(1).isEmpty()));
    addSection(
        rows,
        "Source Columns",
        definition.columns().stream()
            .map(column ->
                RowFactory.create(
                    column.name(),
                    column.type(),
                    column.nullable().map(nullable -> nullable ? "NULL" : "NOT NULL").orElse(""))));
    addSection(
        rows,
        "Constraints",
        Stream.concat(
            definition.primaryKey().stream()
                .map(key -> createRow(key.name(), "PRIMARY KEY " + formatColumns(key.columns()))),
            definition.foreignKeys().stream()
                .map(key -> createRow(key.name(), formatForeignKey(key)))));
    addSection(
        rows,
        "Indexes",
        definition.indexes().stream()
            .map(index ->
                RowFactory.create(
                    index.name(),
                    (index.unique() ? "UNIQUE INDEX (" : "INDEX (")
                        + String.join(", ", index.terms())
                        + ")",
                    index.details())));
    addSection(
        rows,
        "Unavailable Metadata",
        definition.errors().entrySet().stream()
            .map(error -> createRow(error.getKey(), error.getValue())));
    return rows;
  }

  private static void addSection(List<Row> rows, String title, Stream<Row> content) {
    List<Row> contentRows = content.toList();
    if (!contentRows.isEmpty()) {
      rows.add(createRow("", ""));
      rows.add(createRow("# " + title, ""));
      rows.addAll(contentRows);
    }
  }

  private static Row createRow(String label, String value) {
    return RowFactory.create(label, value, "");
  }

  private static String formatStatistics(ForeignTable table) {
    List<String> estimates = new ArrayList<>();
    if (table.newScanBuilder(CaseInsensitiveStringMap.empty()).build()
        instanceof SupportsReportStatistics scan) {
      var statistics = scan.estimateStatistics();
      statistics.sizeInBytes().ifPresent(size -> estimates.add(size + " bytes"));
      statistics.numRows().ifPresent(rowCount -> estimates.add(rowCount + " rows"));
    }
    return String.join(", ", estimates);
  }

  private static String formatForeignKey(TableInspector.Key key) {
    return "FOREIGN KEY %s REFERENCES %s %s"
        .formatted(
            formatColumns(key.columns()),
            QuotingUtils.quoted(key.referencedTable().toArray(String[]::new)),
            formatColumns(key.referencedColumns()));
  }

  private static String formatColumns(List<String> columns) {
    return columns.stream()
        .map(QuotingUtils::quoteIfNeeded)
        .collect(Collectors.joining(", ", "(", ")"));
  }
}
