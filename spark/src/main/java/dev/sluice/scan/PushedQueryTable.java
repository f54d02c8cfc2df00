package dev.sluice.scan;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Relation;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.connector.read.ScanBuilder;
import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** A pushed query as a Spark table that supports column pruning. */
public record PushedQueryTable(PushedQuery query, StructType rowType) implements QueryTable {
  @Override
  public ScanBuilder newScanBuilder(CaseInsensitiveStringMap options) {
    return new SupportsPushDownRequiredColumns() {
      private List<Integer> requiredIndexes = IntStream.range(0, rowType.size()).boxed().toList();

      @Override
      public void pruneColumns(StructType requiredSchema) {
        requiredIndexes = Stream.of(requiredSchema.fieldNames()).map(rowType::fieldIndex).toList();
      }

      @Override
      public Scan build() {
        List<Field> fields = query.relation().fields();
        Relation prunedRelation =
            new Relation.Project(
                query.relation(),
                requiredIndexes.stream().map(fields::get).map(NamedScalar::of).toList());
        return new RemoteScan(
            query.withRelation(prunedRelation),
            new StructType(
                requiredIndexes.stream().map(rowType::apply).toArray(StructField[]::new)));
      }
    };
  }

  @Override
  public String toString() {
    return name();
  }
}
