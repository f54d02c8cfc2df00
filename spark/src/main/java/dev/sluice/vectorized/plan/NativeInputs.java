package dev.sluice.vectorized.plan;

import dev.sluice.connector.duckdb.DuckDbDialect;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.ir.Field;
import dev.sluice.ir.Relation;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.scan.RemoteScan;
import dev.sluice.sql.SqlDialect;
import dev.sluice.vectorized.FileInput;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/** Names the inputs of one query's fragments, and presents them to the translator as tables. */
final class NativeInputs {
  private final SqlDialect dialect;
  private final Map<FileInput, FileInput> namedFileInputs = new HashMap<>();
  private final Map<String, FileInput> fileInputsByName = new HashMap<>();
  private final Map<String, LogicalPlan> sparkInputsByName = new HashMap<>();
  private final Map<RemoteScan, String> namesByScan = new HashMap<>();

  NativeInputs(SqlDialect dialect) {
    this.dialect = dialect;
  }

  /** Equal inputs share a name, so that the SQL writer recognizes a repeated subplan. */
  Relation.Table addFileInput(FileInput input, List<Field> fields) {
    FileInput namedInput =
        namedFileInputs.computeIfAbsent(input, key -> key.withName(createName(key)));
    fileInputsByName.put(namedInput.name(), namedInput);
    return createTable(
        namedInput.name(),
        input.getColumns().stream()
            .map(column ->
                DuckDbDialect.createColumn(column.name(), column.type(), column.nullable()))
            .toList(),
        fields);
  }

  /**
   * Names the columns by position, because Spark's names need not be unique.
   *
   * @param sharedScan the scan that {@code plan} is, if equal scans are to be fetched once
   */
  Relation.Table addSparkInput(LogicalPlan plan, Optional<RemoteScan> sharedScan) {
    List<Attribute> output = ScalaConverters.toJavaList(plan.output());
    List<Field> fields = output.stream().map(AttributeConverter::toField).toList();
    String newName = "spark#" + (sparkInputsByName.size() + 1);
    String name =
        sharedScan.map(scan -> namesByScan.computeIfAbsent(scan, key -> newName)).orElse(newName);
    sparkInputsByName.putIfAbsent(name, plan);
    return createTable(
        name,
        IntStream.range(0, fields.size())
            .mapToObj(i ->
                DuckDbDialect.createColumn("c" + i, fields.get(i).type(), output.get(i).nullable()))
            .toList(),
        fields);
  }

  /** Returns the file inputs of {@code relation}, each with only the columns that it references. */
  List<FileInput> findFileInputs(Relation relation) {
    Set<Long> referencedIds = new HashSet<>();
    Map<String, Set<String>> columnsByInput = new LinkedHashMap<>();
    List<Relation> nodes = relation.collectNodes();
    for (Relation node : nodes) {
      node.getScalars().forEach(scalar -> referencedIds.addAll(scalar.getReferencedIds()));
    }
    for (Relation node : nodes) {
      if (node instanceof Relation.Table table
          && fileInputsByName.containsKey(table.table().name())) {
        Set<String> columns =
            columnsByInput.computeIfAbsent(table.table().name(), name -> new HashSet<>());
        IntStream.range(0, table.fields().size())
            .filter(i -> referencedIds.contains(table.fields().get(i).id()))
            .forEach(i -> columns.add(table.table().columns().get(i).name()));
      }
    }
    return columnsByInput.entrySet().stream()
        .map(entry -> getFileInput(entry.getKey()).withColumns(entry.getValue()))
        .toList();
  }

  /** Returns the tables of {@code relation} that Spark computes, each once. */
  List<RemoteTableHandle> findSparkInputs(Relation relation) {
    return relation.collectTables().stream()
        .map(Relation.Table::table)
        .filter(table -> sparkInputsByName.containsKey(table.name()))
        .distinct()
        .toList();
  }

  LogicalPlan getSparkPlan(RemoteTableHandle table) {
    return Objects.requireNonNull(sparkInputsByName.get(table.name()));
  }

  /** Estimates the bytes that a scan of {@code input} reads, from its share of the columns. */
  long estimateScanBytes(FileInput input) {
    int columnCount = getFileInput(input.name()).getColumns().size();
    return input.getSizeInBytes()
        * Math.max(input.getColumns().size(), 1)
        / Math.max(columnCount, 1);
  }

  private FileInput getFileInput(String name) {
    return Objects.requireNonNull(fileInputsByName.get(name));
  }

  /** No alias of the SQL writer, and no name of a Spark input, has this form. */
  private String createName(FileInput input) {
    String tableName = input.getDisplayName().replaceAll("\\W+$", "").replaceAll("(?s)^.*\\W", "");
    return tableName + "@" + (fileInputsByName.size() + 1);
  }

  private Relation.Table createTable(
      String name, List<RemoteColumnHandle> columns, List<Field> fields) {
    return new Relation.Table(
        new RemoteTableHandle(name, dialect.quoteIdentifier(name), columns), fields);
  }
}
