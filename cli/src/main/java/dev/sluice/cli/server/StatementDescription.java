package dev.sluice.cli.server;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.UnresolvedExecuteImmediate;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.plans.logical.Call;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;
import org.apache.spark.sql.catalyst.plans.logical.UnresolvedInsert;
import org.apache.spark.sql.execution.CommandExecutionMode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * What is known about a statement without running it.
 *
 * @param resultSchema empty if the statement returns an update count
 * @param parameterTypes the null type for a parameter whose type is unknown
 */
record StatementDescription(StructType resultSchema, List<DataType> parameterTypes) {
  /**
   * For a result whose columns are known only after execution. Drivers run a statement without
   * columns as an update.
   */
  private static final StructType UNKNOWN_SCHEMA =
      new StructType().add("result", DataTypes.NullType);

  /** Errors about names and unsupported features, which no parameter value can correct. */
  private static final Set<String> STATEMENT_ERROR_STATES =
      Set.of("0A000", "4274K", "42P01", "42P08", "42702", "42703", "42704", "42883");

  boolean isUpdate() {
    return resultSchema.isEmpty();
  }

  /**
   * Has no side effect. Spark runs procedures and scripts during analysis, so they are only parsed.
   */
  static StatementDescription describeStatement(SparkSession spark, ClientStatement statement) {
    ParameterMarkers markers = statement.markers();
    LogicalPlan plan = parseWithPlaceholders(spark, markers);
    Optional<StructType> parsedSchema =
        statement.source().assignsSetting()
            ? Optional.of(new StructType())
            : findSchemaWithoutAnalysis(plan);
    Optional<LogicalPlan> analyzedPlan = Optional.empty();
    if (parsedSchema.isEmpty() || markers.getCount() > 0) {
      analyzedPlan =
          analyzePlan(spark, plan instanceof Call call ? call.stageForExplain() : plan, markers);
    }
    Map<Integer, DataType> types =
        analyzedPlan
            .filter(_ -> markers.getCount() > 0)
            .map(analyzed -> ParameterTypeInference.inferTypes(plan, analyzed))
            .orElse(Map.of());
    return new StatementDescription(
        parsedSchema.orElse(analyzedPlan.map(LogicalPlan::schema).orElse(UNKNOWN_SCHEMA)),
        IntStream.range(0, markers.getCount())
            .mapToObj(i ->
                markers.isRowCount(i)
                    ? DataTypes.IntegerType
                    : types.getOrDefault(i, DataTypes.NullType))
            .toList());
  }

  private static LogicalPlan parseWithPlaceholders(SparkSession spark, ParameterMarkers markers) {
    try {
      return parsePlan(spark, markers, ParameterTypeInference::formatPlaceholder);
    } catch (Exception e) {
      if (markers.getCount() == 0) {
        throw e;
      }
      // The grammar has clauses that accept only a literal, such as COMMENT.
      return parsePlan(spark, markers, _ -> "''");
    }
  }

  private static LogicalPlan parsePlan(
      SparkSession spark, ParameterMarkers markers, IntFunction<String> placeholder) {
    try {
      return spark
          .sessionState()
          .sqlParser()
          .parsePlan(
              markers.replaceMarkers(
                  i -> " " + (markers.isRowCount(i) ? "1" : placeholder.apply(i)) + " "));
    } catch (ParseException e) {
      throw ExceptionUtils.asRuntimeException(e);
    }
  }

  /** Returns empty for a query. */
  private static Optional<StructType> findSchemaWithoutAnalysis(LogicalPlan plan) {
    if (plan.exists(StatementDescription::runsDuringAnalysis)) {
      return Optional.of(UNKNOWN_SCHEMA);
    }
    Option<LogicalPlan> command =
        plan.find(node ->
            node instanceof Command
                || node instanceof ParsedStatement
                || node instanceof UnresolvedInsert);
    if (command.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        command.get() instanceof Command ? command.get().schema() : new StructType());
  }

  private static boolean runsDuringAnalysis(LogicalPlan node) {
    return (node instanceof Call call && call.execute())
        || node instanceof CompoundBody
        || node instanceof UnresolvedExecuteImmediate;
  }

  /** Returns empty if the analysis would run the statement, or needs the values of parameters. */
  private static Optional<LogicalPlan> analyzePlan(
      SparkSession spark, LogicalPlan plan, ParameterMarkers markers) {
    if (plan.exists(StatementDescription::runsDuringAnalysis)) {
      return Optional.empty();
    }
    try {
      return Optional.of(
          spark.sessionState().executePlan(plan, CommandExecutionMode.SKIP()).analyzed());
    } catch (Exception e) { // Scala throws checked exceptions without declaring them.
      if (markers.getCount() > 0
          && e instanceof AnalysisException error
          && !STATEMENT_ERROR_STATES.contains(String.valueOf(error.getSqlState()))) {
        return Optional.empty();
      }
      throw e;
    }
  }
}
