package dev.sluice.procedure;

import dev.sluice.diagnostics.StatementTracker;
import java.util.Iterator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.CatalystTypeConverters;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.connector.catalog.procedures.BoundProcedure;
import org.apache.spark.sql.connector.catalog.procedures.ProcedureParameter;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.connector.read.LocalScan;
import org.apache.spark.sql.connector.read.Scan;
import org.apache.spark.sql.types.StructType;

/**
 * A procedure's name, parameters and output schema, and its implementation, which receives the
 * arguments as a row.
 */
record SystemProcedure(
    String name,
    String description,
    List<ProcedureParameter> inputs,
    StructType output,
    BiFunction<SparkSession, Row, List<Row>> implementation)
    implements UnboundProcedure, BoundProcedure {

  @Override
  public BoundProcedure bind(StructType arguments) {
    return this;
  }

  @Override
  public ProcedureParameter[] parameters() {
    return inputs.toArray(ProcedureParameter[]::new);
  }

  @Override
  public boolean isDeterministic() {
    return false;
  }

  @Override
  public Iterator<Scan> call(InternalRow arguments) {
    Object[] values =
        IntStream.range(0, inputs.size())
            .mapToObj(i ->
                CatalystTypeConverters.convertToScala(
                    arguments.get(i, inputs.get(i).dataType()), inputs.get(i).dataType()))
            .toArray();
    var toInternal = CatalystTypeConverters.createToCatalystConverter(output);
    InternalRow[] rows =
        StatementTracker.trackProcedure(
                () -> implementation.apply(SparkSession.active(), RowFactory.create(values)))
            .stream()
            .map(row -> (InternalRow) toInternal.apply(row))
            .toArray(InternalRow[]::new);
    Scan result =
        new LocalScan() {
          @Override
          public InternalRow[] rows() {
            return rows;
          }

          @Override
          public StructType readSchema() {
            return output;
          }
        };
    return List.of(result).iterator();
  }
}
