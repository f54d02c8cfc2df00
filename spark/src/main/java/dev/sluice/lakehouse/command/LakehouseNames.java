package dev.sluice.lakehouse.command;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.DeltaLakehouseCatalog;
import dev.sluice.lakehouse.view.ViewOperations;
import dev.sluice.shim.CallStack;
import dev.sluice.shim.CatalogManagerShim;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.CurrentNamespace$;
import org.apache.spark.sql.catalyst.analysis.IdentifierResolution;
import org.apache.spark.sql.catalyst.analysis.PlanWithUnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedIdentifier;
import org.apache.spark.sql.catalyst.analysis.UnresolvedNamespace;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.OneRowRelation;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.errors.QueryCompilationErrors;
import org.apache.spark.sql.internal.StaticSQLConf;
import org.apache.spark.sql.types.StructType;
import scala.collection.immutable.Seq;

/** Resolves the names in a statement that Spark has not analyzed yet, if they are a lakehouse's. */
public record LakehouseNames(SparkSession session) {

  /** The name of a table or a view, which need not exist. */
  record Target(DeltaLakehouseCatalog catalog, Identifier name) {
    List<String> getFullName() {
      return Stream.of(List.of(catalog.name()), List.of(name.namespace()), List.of(name.name()))
          .flatMap(List::stream)
          .toList();
    }
  }

  /** Resolves the name of an object to create. */
  Optional<Target> resolveNewName(List<String> parts) {
    CatalogManagerShim.CatalogAndIdentifier name =
        CatalogManagerShim.of(session).resolveTable(parts);
    List<String> schema = name.parts().subList(0, name.parts().size() - 1);
    if (isGlobalTemporary(schema) || !(name.catalog() instanceof DeltaLakehouseCatalog lakehouse)) {
      return Optional.empty();
    }
    Identifier table = Identifier.of(schema.toArray(String[]::new), parts.get(parts.size() - 1));
    return DeltaLakehouseCatalog.isPath(table)
        ? Optional.empty()
        : Optional.of(new Target(lakehouse, table));
  }

  /** Resolves the name of an existing object. A temporary view shadows a lakehouse's object. */
  Optional<Target> resolveExistingName(LogicalPlan node) {
    return getParts(node)
        .filter(parts ->
            !session.sessionState().catalog().isTempView(ScalaConverters.toScalaSeq(parts)))
        .flatMap(this::resolveNewName);
  }

  /**
   * Qualifies a short name that {@code DeltaTable.forName} is parsing, if it names a lakehouse's
   * table. Delta looks up a name of fewer than three parts only in spark_catalog.
   */
  public Seq<String> qualifyForDeltaApi(Seq<String> parts) {
    if (parts.size() > 2 || !CallStack.isInDeltaTableForName()) {
      return parts;
    }
    return resolveNewName(ScalaConverters.toJavaList(parts))
        .filter(target -> !session.sessionState().catalog().isTempView(parts))
        .filter(target ->
            target.catalog().tableExists(target.name())
                && !new ViewOperations(session, target.catalog()).viewExists(target.name()))
        .map(target -> ScalaConverters.<String>toScalaSeq(target.getFullName()))
        .orElse(parts);
  }

  void requireColumns(StructType schema, List<String> columns) {
    boolean isCaseSensitive = session.sessionState().conf().caseSensitiveAnalysis();
    for (String column : columns) {
      if (Stream.of(schema.fieldNames())
          .noneMatch(isCaseSensitive ? column::equals : column::equalsIgnoreCase)) {
        throw SneakyThrows.rethrow(QueryCompilationErrors.columnNotFoundError(column));
      }
    }
  }

  boolean isGlobalTemporary(List<String> schema) {
    String globalTempSchema =
        session.sessionState().conf().getConf(StaticSQLConf.GLOBAL_TEMP_DATABASE());
    return schema.size() == 1 && schema.get(0).equalsIgnoreCase(globalTempSchema);
  }

  /** Returns the parts of the name in {@code node}; no parts for the current schema. */
  Optional<List<String>> getParts(LogicalPlan node) {
    if (node instanceof UnresolvedIdentifier name) {
      return Optional.of(ScalaConverters.toJavaList(name.nameParts()));
    } else if (node instanceof UnresolvedNamespace name) {
      return Optional.of(ScalaConverters.toJavaList(name.multipartIdentifier()));
    } else if (node instanceof PlanWithUnresolvedIdentifier clause) {
      return evaluateIdentifier(clause.identifierExpr());
    }
    return node instanceof CurrentNamespace$
        ? Optional.of(List.of())
        : CatalystUtils.getUnresolvedTableName(node);
  }

  private Optional<List<String>> evaluateIdentifier(Expression argument) {
    LogicalPlan query =
        session
            .sessionState()
            .analyzer()
            .execute(
                CatalystUtils.createProject(
                    List.of(CatalystUtils.createAlias(argument, "name")), new OneRowRelation()));
    return query.resolved()
        ? Optional.of(
            ScalaConverters.toJavaList(
                IdentifierResolution.evalIdentifierExpr(query.expressions().head())))
        : Optional.empty();
  }
}
