package dev.sluice.delta.dml;

import dev.sluice.interop.CatalystUtils;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.CreateStruct;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.MetadataAttribute$;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias;
import org.apache.spark.sql.delta.DeletionVectorsTableFeature$;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.delta.actions.Protocol;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.StructType;
import scala.Option;

/**
 * Identifies a target row by its file and its index in that file, from the {@code _metadata}
 * column. Unlike column values, a position distinguishes duplicate rows.
 */
final class RowPositions {
  private static final List<String> POSITION_FIELDS = List.of("file_path", "row_index");

  private RowPositions() {}

  static boolean isMetadataColumn(Expression expression) {
    return expression instanceof AttributeReference column
        && MetadataAttribute$.MODULE$.isValid(column.metadata());
  }

  /** Also returns true for a subquery that is correlated with the metadata column. */
  static boolean referencesMetadata(Expression expression) {
    return expression.exists(RowPositions::isMetadataColumn);
  }

  /**
   * The analyzer appends a referenced metadata column to the target's output, and Delta would treat
   * it as a column of the table.
   */
  static LogicalPlan removeMetadataColumn(LogicalPlan table) {
    if (!table.output().exists(RowPositions::isMetadataColumn)) {
      return table;
    }
    if (table instanceof LogicalRelation relation) {
      return CatalystUtils.withField(
          relation, "output", relation.output().filterNot(RowPositions::isMetadataColumn));
    }
    LogicalPlan result = table.mapChildren(RowPositions::removeMetadataColumn);
    return result instanceof Project project
        ? CatalystUtils.withField(
            project,
            "projectList",
            project.projectList().filterNot(column -> isMetadataColumn(column.toAttribute())))
        : result;
  }

  /** Returns {@code table} with {@code row_index} in its metadata column. */
  static LogicalPlan exposeRowIndex(LogicalPlan table) {
    // Spark's transform methods would discard the change: the two file formats are equal.
    if (table instanceof SubqueryAlias alias) {
      return exposeRowIndex(alias.child());
    }
    if (!(table instanceof LogicalRelation relation)) {
      return CatalystUtils.withField(table, "child", exposeRowIndex(table.children().head()));
    }
    HadoopFsRelation hadoopRelation = (HadoopFsRelation) relation.relation();
    DeltaParquetFileFormat format = (DeltaParquetFileFormat) hadoopRelation.fileFormat();
    // Delta's format hides row_index unless its protocol has deletion vectors. Only the format's
    // copy of the protocol changes: the snapshot's protocol determines whether deletion vectors are
    // read or written.
    Protocol protocol =
        format
            .protocol()
            .merge(
                ScalaConverters.toScalaSeq(
                    List.of(Protocol.forTableFeature(DeletionVectorsTableFeature$.MODULE$))));
    return CatalystUtils.withField(
        relation,
        "relation",
        new HadoopFsRelation(
            hadoopRelation.location(),
            hadoopRelation.partitionSchema(),
            hadoopRelation.dataSchema(),
            hadoopRelation.bucketSpec(),
            CaseClassCopier.with(format, "protocol", protocol),
            hadoopRelation.options(),
            hadoopRelation.sparkSession()));
  }

  /**
   * Returns the fields of a position. They are unresolved, because each of Delta's passes over the
   * target creates a relation with a new metadata attribute.
   */
  static List<Expression> getPositionFields(LogicalPlan table) {
    String columnName = table.metadataOutput().head().name();
    return POSITION_FIELDS.stream()
        .<Expression>map(field ->
            new UnresolvedAttribute(ScalaConverters.toScalaSeq(List.of(columnName, field))))
        .toList();
  }

  /**
   * Appends the position fields to the output of {@code table}, and then the metadata column with
   * the id and the type under which {@code expressions} reference it.
   */
  static LogicalPlan appendPosition(
      DmlAttempt attempt, LogicalPlan table, List<Expression> expressions) {
    List<NamedExpression> columns = new ArrayList<>(ScalaConverters.toJavaList(table.output()));
    getPositionFields(table)
        .forEach(field ->
            columns.add(CatalystUtils.createAlias(field, "_sluice_position_" + columns.size())));
    expressions.stream()
        .flatMap(expression ->
            ScalaConverters.<Attribute>toJavaList(expression.references().toSeq()).stream())
        .filter(RowPositions::isMetadataColumn)
        .findFirst()
        .ifPresent(referencedColumn ->
            columns.add(
                CatalystUtils.aliasAs(
                    copyFields(table.metadataOutput().head(), referencedColumn),
                    referencedColumn)));
    return attempt
        .createDataset(CatalystUtils.createProject(columns, table))
        .queryExecution()
        .analyzed();
  }

  private static Expression copyFields(Attribute source, Attribute target) {
    return CreateStruct.apply(
        ScalaConverters.toScalaSeq(
            Stream.of(((StructType) target.dataType()).fieldNames())
                .map(name -> getField(source, name))
                .toList()));
  }

  static Expression getField(Attribute struct, String name) {
    return new GetStructField(
        struct, ((StructType) struct.dataType()).fieldIndex(name), Option.apply(name));
  }
}
