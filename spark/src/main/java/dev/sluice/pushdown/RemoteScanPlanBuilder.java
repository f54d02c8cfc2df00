package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.ir.Field;
import dev.sluice.pushdown.translate.AttributeConverter;
import dev.sluice.pushdown.translate.PushdownCandidate;
import dev.sluice.pushdown.translate.RemoteTarget;
import dev.sluice.scan.PushedQuery;
import dev.sluice.scan.PushedQueryTable;
import dev.sluice.sql.AliasGenerator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Builds the logical plan that replaces a pushed-down subplan. */
final class RemoteScanPlanBuilder {
  private RemoteScanPlanBuilder() {}

  /**
   * Returns a scan and its residual filters, preserving the expression ids of {@code output}.
   * EXPLAIN lists {@code notes} under NotPushed.
   */
  static LogicalPlan buildPlan(
      PushdownCandidate candidate,
      List<Attribute> output,
      boolean isPerPartition,
      List<String> notes) {
    Map<Long, Attribute> attributesById = new LinkedHashMap<>();
    output.forEach(attribute -> attributesById.putIfAbsent(attribute.exprId().id(), attribute));
    candidate
        .getResidualAttributes()
        .forEach(attribute -> attributesById.putIfAbsent(attribute.exprId().id(), attribute));
    List<Attribute> attributes = List.copyOf(attributesById.values());

    AliasGenerator aliasGenerator = new AliasGenerator();
    StructType schema =
        new StructType(
            attributes.stream()
                .map(attribute ->
                    new StructField(
                        aliasGenerator.generateUniqueName(attribute.name()),
                        attribute.dataType(),
                        attribute.nullable(),
                        org.apache.spark.sql.types.Metadata.empty()))
                .toArray(StructField[]::new));
    List<Field> fields =
        IntStream.range(0, attributes.size())
            .mapToObj(i ->
                new Field(
                    attributes.get(i).exprId().id(),
                    schema.fields()[i].name(),
                    AttributeConverter.toScalarType(attributes.get(i).dataType())))
            .toList();
    RemoteTarget target = RemoteTarget.of(candidate);
    PushedQuery query = target.firstScan();
    List<String> notPushedNotes =
        Stream.of(
                query.notPushed().stream(),
                candidate.residualFilters().stream()
                    .map(filter ->
                        NotPushedNotes.formatPredicateNote(filter.condition(), filter.reason())),
                notes.stream())
            .flatMap(lines -> lines)
            .distinct()
            .toList();
    LogicalPlan scan =
        CatalystUtils.createRelation(
            new PushedQueryTable(
                new PushedQuery(
                    query.source(),
                    AttributeConverter.projectFields(candidate.relation(), fields),
                    query.options(),
                    isPerPartition,
                    notPushedNotes,
                    target.confScopes()),
                schema),
            Map.of());

    LogicalPlan plan =
        CatalystUtils.createProject(
            IntStream.range(0, attributes.size())
                .mapToObj(i -> CatalystUtils.aliasAs(scan.output().apply(i), attributes.get(i)))
                .toList(),
            scan);
    for (PushdownCandidate.ResidualFilter residualFilter : candidate.residualFilters()) {
      plan =
          plan instanceof Filter previousFilter
                  && previousFilter.condition().deterministic()
                  && residualFilter.condition().deterministic()
              ? new Filter(
                  new And(previousFilter.condition(), residualFilter.condition()),
                  previousFilter.child())
              : new Filter(residualFilter.condition(), plan);
    }
    return attributes.equals(output) ? plan : CatalystUtils.createProject(output, plan);
  }
}
