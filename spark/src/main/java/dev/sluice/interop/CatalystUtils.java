package dev.sluice.interop;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedRelation;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTable;
import org.apache.spark.sql.catalyst.analysis.UnresolvedTableOrView;
import org.apache.spark.sql.catalyst.analysis.UnresolvedView;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.EvalMode;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Literal$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodeGenerator;
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.classic.Dataset;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import scala.Option;

/**
 * Builds and copies Catalyst nodes, using only constructors that all supported Spark versions
 * share.
 */
public final class CatalystUtils {
  private CatalystUtils() {}

  /** Returns a rule for the analyzer, the optimizer or adaptive execution. */
  public static <T extends TreeNode<?>> Rule<T> createRule(String name, UnaryOperator<T> rewrite) {
    return new Rule<>() {
      @Override
      public String ruleName() {
        return name;
      }

      @Override
      public T apply(T plan) {
        return rewrite.apply(plan);
      }
    };
  }

  /** Returns the parts of the name in {@code node}, if it is an unresolved table or view. */
  public static Optional<List<String>> getUnresolvedTableName(LogicalPlan node) {
    if (node instanceof UnresolvedView name) {
      return Optional.of(ScalaConverters.toJavaList(name.multipartIdentifier()));
    } else if (node instanceof UnresolvedTable name) {
      return Optional.of(ScalaConverters.toJavaList(name.multipartIdentifier()));
    } else if (node instanceof UnresolvedTableOrView name) {
      return Optional.of(ScalaConverters.toJavaList(name.multipartIdentifier()));
    } else if (node instanceof UnresolvedRelation name) {
      return Optional.of(ScalaConverters.toJavaList(name.multipartIdentifier()));
    }
    return Optional.empty();
  }

  /** Analyzes and checks a plan. A command is not executed. */
  public static LogicalPlan analyze(SparkSession session, LogicalPlan plan) {
    return session.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).analyzed();
  }

  /** Returns a copy of {@code node} with one field changed. */
  @SuppressWarnings("unchecked")
  public static <T extends TreeNode<?>> T withField(T node, String fieldName, Object value) {
    return (T) node.makeCopy(ProductFields.replaceFields(node, Map.of(fieldName, value)));
  }

  /** Returns a relation with new attributes that belongs to no catalog. */
  public static LogicalPlan createRelation(
      org.apache.spark.sql.connector.catalog.Table table, Map<String, String> options) {
    return DataSourceV2Relation.create(
        table,
        Option.empty(),
        Option.empty(),
        new CaseInsensitiveStringMap(options),
        Option.empty());
  }

  /** Analyzes the plan, and executes it if it is a command. */
  public static Dataset<Row> toDataset(SparkSession session, LogicalPlan plan) {
    return Dataset.ofRows((org.apache.spark.sql.classic.SparkSession) session, plan);
  }

  public static LogicalPlan createProject(
      List<? extends NamedExpression> columns, LogicalPlan child) {
    return new Project(ScalaConverters.toScalaSeq(columns), child);
  }

  /**
   * Returns an alias of {@code value} with the name, expression ID and metadata of {@code
   * attribute}, so that references to the attribute stay valid.
   */
  public static NamedExpression aliasAs(Expression value, Attribute attribute) {
    return new Alias(
        value,
        attribute.name(),
        attribute.exprId(),
        attribute.qualifier(),
        Option.apply(attribute.metadata()),
        ScalaConverters.toScalaSeq(List.of()));
  }

  public static NamedExpression createAlias(Expression value, String name) {
    return new Alias(
        value,
        name,
        NamedExpression.newExprId(),
        ScalaConverters.toScalaSeq(List.of()),
        Option.empty(),
        ScalaConverters.toScalaSeq(List.of()));
  }

  /** Returns a cast in the session's time zone. {@code mode} is ANSI, LEGACY or TRY. */
  public static Expression createCast(Expression value, DataType type, String mode) {
    return value.dataType().equals(type)
        ? value
        : new Cast(
            value,
            type,
            Option.apply(SQLConf.get().sessionLocalTimeZone()),
            EvalMode.withName(mode));
  }

  /** Returns a literal of the type that Spark infers for {@code value}. */
  public static Literal createLiteral(Object value) {
    return Literal$.MODULE$.apply(value);
  }

  /** Returns a non-nullable attribute with a new expression ID. */
  public static AttributeReference createAttribute(String name, DataType type) {
    return new AttributeReference(
        name,
        type,
        false,
        Metadata.empty(),
        NamedExpression.newExprId(),
        ScalaConverters.toScalaSeq(List.of()));
  }

  /**
   * Returns a call of a public static method. The method also receives NULL arguments, and may
   * return NULL unless {@code type} is primitive.
   */
  public static Expression createStaticInvoke(
      Class<?> declaringClass, String methodName, DataType type, Expression... arguments) {
    return new StaticInvoke(
        declaringClass,
        type,
        methodName,
        ScalaConverters.toScalaSeq(List.of(arguments)),
        ScalaConverters.toScalaSeq(List.of()),
        false,
        !CodeGenerator.isPrimitiveType(type),
        true,
        Option.empty());
  }

  /**
   * Returns a balanced conjunction, so that a long list of {@code conditions} does not overflow the
   * stack.
   */
  public static Expression createConjunction(List<Expression> conditions) {
    int middleIndex = conditions.size() / 2;
    return middleIndex == 0
        ? conditions.get(0)
        : new And(
            createConjunction(conditions.subList(0, middleIndex)),
            createConjunction(conditions.subList(middleIndex, conditions.size())));
  }

  /** Returns the operands of a chain of ANDs or of ORs, in order. */
  public static List<Expression> getOperands(
      Expression chain, Class<? extends Expression> operatorClass) {
    List<Expression> operands = new ArrayList<>();
    Deque<Expression> pending = new ArrayDeque<>(List.of(chain));
    while (!pending.isEmpty()) {
      Expression next = pending.pop();
      if (operatorClass.isInstance(next)) {
        pending.push(next.children().apply(1));
        pending.push(next.children().apply(0));
      } else {
        operands.add(next);
      }
    }
    return operands;
  }

  /** Returns an expression ID that no attribute has. */
  public static long newExprId() {
    return NamedExpression.newExprId().id();
  }
}
