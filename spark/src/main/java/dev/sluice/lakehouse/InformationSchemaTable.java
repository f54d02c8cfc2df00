package dev.sluice.lakehouse;

import dev.sluice.interop.Lazy;
import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.connector.catalog.Column;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.SupportsRead;
import org.apache.spark.sql.connector.catalog.Table;
import org.apache.spark.sql.connector.catalog.TableCapability;
import org.apache.spark.sql.connector.expressions.filter.Predicate;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.collection.immutable.Seq;

/** A table of a lakehouse's information_schema. The driver computes its rows for each query. */
record InformationSchemaTable(LakehouseLayout lakehouse, InformationSchemaRows.Relation relation)
    implements Table, SupportsRead {
  static final String SCHEMA = "information_schema";

  static Identifier[] listNames() {
    return Stream.of(InformationSchemaRows.Relation.values())
        .map(relation -> Identifier.of(new String[] {SCHEMA}, relation.getTableName()))
        .toArray(Identifier[]::new);
  }

  static Optional<Table> findTable(LakehouseLayout lakehouse, Identifier name) {
    return Stream.of(InformationSchemaRows.Relation.values())
        .filter(relation ->
            relation.getTableName().equalsIgnoreCase(name.name())
                && lakehouse.isInformationSchema(name.namespace()))
        .findFirst()
        .map(relation -> new InformationSchemaTable(lakehouse, relation));
  }

  @Override
  public String name() {
    return lakehouse.name() + "." + SCHEMA + "." + relation.getTableName();
  }

  @Override
  public Column[] columns() {
    return Stream.of(relation.getSchema().fields())
        .map(field -> Column.create(field.name(), field.dataType()))
        .toArray(Column[]::new);
  }

  @Override
  public Set<TableCapability> capabilities() {
    return Set.of(TableCapability.BATCH_READ);
  }

  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new Builder(this);
  }

  @Override
  public String toString() {
    return name();
  }

  /** Spark still applies every filter. The scan uses them only to skip schemas and tables. */
  private static final class Builder
      implements SupportsPushDownCatalystFilters, SupportsPushDownRequiredColumns {
    private final InformationSchemaTable table;
    private List<Expression> filters = List.of();
    private StructType requiredSchema;

    Builder(InformationSchemaTable table) {
      this.table = table;
      requiredSchema = table.relation().getSchema();
    }

    @Override
    public Seq<Expression> pushFilters(Seq<Expression> pushedFilters) {
      filters = ScalaConverters.toJavaList(pushedFilters);
      return pushedFilters;
    }

    @Override
    public Predicate[] pushedFilters() {
      return new Predicate[0];
    }

    @Override
    public void pruneColumns(StructType schema) {
      requiredSchema = schema;
    }

    @Override
    public Scan build() {
      var rows =
          new InformationSchemaRows(
              table.lakehouse(), new NameFilter(filters), Set.of(requiredSchema.fieldNames()));
      return new MetadataScan(
          table.name(),
          requiredSchema,
          Lazy.of(() ->
              rows.listRows(table.relation()).stream()
                  .map(this::toInternalRow)
                  .toArray(InternalRow[]::new)));
    }

    private InternalRow toInternalRow(Map<String, Object> values) {
      return new GenericInternalRow(
          Stream.of(requiredSchema.fieldNames())
              .map(column -> CatalystTypeConverters.convertToCatalyst(values.get(column)))
              .toArray());
    }
  }

  private record MetadataScan(
      String description, StructType readSchema, Supplier<InternalRow[]> lazyRows)
      implements LocalScan {
    @Override
    public InternalRow[] rows() {
      return lazyRows.get();
    }
  }
}
