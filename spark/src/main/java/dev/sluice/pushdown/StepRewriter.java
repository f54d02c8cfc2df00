package dev.sluice.pushdown;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ProductFields;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.sql.UnsupportedPushdownException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import scala.collection.immutable.Seq;

/**
 * Rewrites the operators of an {@link AggregateInput} to read, and to pass on, a partial
 * aggregate's columns.
 */
record StepRewriter(ArgumentExtractor extractor, PartialColumns columns) {
  /** The result is applied after all columns of the partial aggregate are known. */
  UnaryOperator<LogicalPlan> rewriteStep(AggregateInput.Step step) {
    LogicalPlan operator = step.operator();
    if (operator instanceof Project project) {
      return rewriteProject(project);
    }
    if (operator instanceof Expand expand) {
      return rewriteExpand(expand);
    }
    LogicalPlan rewrittenOperator = operator.mapExpressions(extractor::extractArguments);
    return child -> replaceChild(rewrittenOperator, step.childIndex(), child);
  }

  private UnaryOperator<LogicalPlan> rewriteProject(Project project) {
    List<NamedExpression> sparkColumns = new ArrayList<>();
    for (NamedExpression column :
        ScalaConverters.<NamedExpression>toJavaList(project.projectList())) {
      if (column instanceof Alias alias && !extractor.tryInlineAlias(alias)) {
        sparkColumns.add(
            CatalystUtils.aliasAs(extractor.extractArguments(alias.child()), alias.toAttribute()));
      } else if (!extractor.isRemote(column.toAttribute())) {
        sparkColumns.add(column);
      }
    }
    return child ->
        CatalystUtils.createProject(
            Stream.concat(sparkColumns.stream(), columns.getOutput().stream()).toList(), child);
  }

  private UnaryOperator<LogicalPlan> rewriteExpand(Expand expand) {
    List<Attribute> output = ScalaConverters.toJavaList(expand.output());
    List<List<Expression>> projections = new ArrayList<>();
    for (Seq<Expression> projection :
        ScalaConverters.<Seq<Expression>>toJavaList(expand.projections())) {
      List<Expression> values = new ArrayList<>();
      for (int i = 0; i < output.size(); i++) {
        if (extractor.isRemote(output.get(i))) {
          UnsupportedPushdownException.throwUnless(
              projection.apply(i).semanticEquals(output.get(i)),
              "a grouping set redefines a column");
        } else {
          values.add(extractor.extractArguments(projection.apply(i)));
        }
      }
      projections.add(values);
    }
    List<Attribute> sparkOutput =
        output.stream().filter(attribute -> !extractor.isRemote(attribute)).toList();
    return child ->
        expand.makeCopy(
            ProductFields.replaceFields(
                expand,
                Map.of(
                    "projections",
                        ScalaConverters.toScalaSeq(
                            projections.stream().map(this::appendPartialColumns).toList()),
                    "output", appendPartialColumns(sparkOutput),
                    "child", child)));
  }

  private Seq<Expression> appendPartialColumns(List<? extends Expression> values) {
    return ScalaConverters.toScalaSeq(
        Stream.<Expression>concat(values.stream(), columns.getOutput().stream()).toList());
  }

  static LogicalPlan replaceChild(LogicalPlan operator, int index, LogicalPlan child) {
    List<LogicalPlan> children = new ArrayList<>(ScalaConverters.toJavaList(operator.children()));
    children.set(index, child);
    return operator.withNewChildren(ScalaConverters.toScalaSeq(children));
  }
}
