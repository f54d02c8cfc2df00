package dev.sluice.sql;

import dev.sluice.ir.Field;
import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Writes joins and unions. */
final class JoinWriter {
  private final SelectWriter selectWriter;
  private final SqlDialect dialect;

  JoinWriter(SelectWriter selectWriter) {
    this.selectWriter = selectWriter;
    this.dialect = selectWriter.getDialect();
  }

  SelectStatement writeJoin(Relation.Join join) {
    return switch (join.kind()) {
      case INNER, LEFT -> writeInnerOrLeftJoin(join);
      case RIGHT ->
          writeInnerOrLeftJoin(
              new Relation.Join(
                  Relation.Join.Kind.LEFT,
                  /* left= */ join.right(),
                  /* right= */ join.left(),
                  join.condition()));
      case FULL -> writeFullJoin(join);
    };
  }

  private SelectStatement writeInnerOrLeftJoin(Relation.Join join) {
    boolean isOuter = join.kind() == Relation.Join.Kind.LEFT;
    SelectStatement left = selectWriter.writeRows(join.left());
    SelectStatement right;
    if (join.lateral()) {
      right = selectWriter.writeLateral(join.right(), left);
    } else {
      right =
          toJoinOperand(
              isOuter ? writeNullSupplyingSide(join.right()) : selectWriter.writeRows(join.right()),
              join.right());
    }
    List<SqlExpression> whereConjuncts = new ArrayList<>(left.where());
    List<SqlExpression> preceding = right.where();
    if (!isOuter) {
      whereConjuncts.addAll(right.where());
      preceding = List.of();
    }
    List<SqlExpression> onConjuncts =
        writeJoinConditions(mergeColumns(left, right), preceding, join.condition());
    String keyword = isOuter ? " LEFT JOIN " : onConjuncts.isEmpty() ? " CROSS JOIN " : " JOIN ";
    String from =
        left.from()
            + keyword
            + (join.lateral() ? "LATERAL " : "")
            + formatJoinOperand(right)
            + (onConjuncts.isEmpty() && isOuter
                ? " ON TRUE"
                : SelectStatement.formatClause(" ON ", onConjuncts, " AND "));
    return SelectStatement.from(
            from,
            true,
            mergeColumns(left, isOuter ? toNullable(right) : right),
            left.tableCount() + right.tableCount())
        .withWhere(whereConjuncts);
  }

  private SelectStatement writeFullJoin(Relation.Join join) {
    if (!dialect.supports(DialectCapability.FULL_JOIN)
        || join.condition().getConjuncts().stream()
            .noneMatch(conjunct -> isHashable(conjunct, join))) {
      return emulateFullJoin(join);
    }
    SelectStatement left = writeFullJoinSide(join.left());
    SelectStatement right = toJoinOperand(writeFullJoinSide(join.right()), join.right());
    String from =
        left.from()
            + " FULL JOIN "
            + formatJoinOperand(right)
            + SelectStatement.formatClause(
                " ON ",
                writeJoinConditions(mergeColumns(left, right), List.of(), join.condition()),
                " AND ");
    return SelectStatement.from(
        from,
        true,
        mergeColumns(toNullable(left), toNullable(right)),
        left.tableCount() + right.tableCount());
  }

  private static boolean isHashable(Scalar condition, Relation.Join join) {
    if (!(condition instanceof Scalar.Call call)
        || call.op() != Operator.EQUAL
        || !(call.getArg(0) instanceof Scalar.ColumnRef first)
        || !(call.getArg(1) instanceof Scalar.ColumnRef second)) {
      return false;
    }
    List<Scalar.ColumnRef> left = join.left().fields().stream().map(Field::toRef).toList();
    return left.contains(first) != left.contains(second);
  }

  /** Writes a full join as the union of a left join and the unmatched right rows. */
  private SelectStatement emulateFullJoin(Relation.Join join) {
    UnsupportedPushdownException.throwUnless(
        join.isRepeatable(),
        "this full join would read each side twice, and a limit or a window may select different rows in each read");
    List<NamedScalar> unmatchedColumns = new ArrayList<>();
    join.left()
        .fields()
        .forEach(field ->
            unmatchedColumns.add(new NamedScalar(field, new Scalar.Literal(null, field.type()))));
    join.right().fields().forEach(field -> unmatchedColumns.add(NamedScalar.of(field)));
    Scalar hasNoMatch =
        Scalar.createPredicate(Operator.NOT, new Scalar.Exists(join.left(), join.condition()));
    return writeUnion(
        List.of(
            new Relation.Join(Relation.Join.Kind.LEFT, join.left(), join.right(), join.condition()),
            new Relation.Project(new Relation.Filter(join.right(), hasNoMatch), unmatchedColumns)),
        join.fields());
  }

  /**
   * Returns the conjuncts of {@code condition} after {@code preceding}. Equalities come first and
   * have no guard: Spark evaluates join keys for every row, and a guard would prevent a hash join.
   */
  List<SqlExpression> writeJoinConditions(
      Map<Long, SqlExpression> scope, List<SqlExpression> preceding, Scalar condition) {
    ScalarWriter scalarWriter = selectWriter.createScalarWriter(scope, "");
    List<SqlExpression> expressions = new ArrayList<>(preceding);
    List<Scalar> otherConjuncts = new ArrayList<>();
    for (Scalar conjunct : condition.getConjuncts()) {
      if (conjunct instanceof Scalar.Call call
          && call.op() == Operator.EQUAL
          && call.args().stream().allMatch(arg -> arg.getReferencedIds().size() == 1)) {
        expressions.add(scalarWriter.writeJoinEquality(call));
      } else {
        otherConjuncts.add(conjunct);
      }
    }
    return scalarWriter.writeConjuncts(expressions, Scalar.createConjunction(otherConjuncts));
  }

  SelectStatement writeUnion(List<Relation> inputs, List<Field> fields) {
    String alias = selectWriter.generateTableAlias();
    AliasGenerator aliasGenerator = new AliasGenerator();
    List<String> columnNames =
        fields.stream().map(field -> aliasGenerator.generateAlias(field.name())).toList();
    List<List<SqlExpression>> branchValues = new ArrayList<>();
    List<String> branches = new ArrayList<>();
    int tableCount = 0;
    long length = 0;
    for (Relation input : inputs) {
      SelectStatement branch = selectWriter.write(input);
      branch =
          branch.getStage() == SelectStatement.Stage.LIMITED
              ? selectWriter.toRows(branch, input.fields())
              : branch.withOrder(List.of());
      List<SqlExpression> values =
          input.fields().stream().map(branch::getColumn).map(SqlExpression::toSparkValue).toList();
      branchValues.add(values);
      List<String> items =
          IntStream.range(0, values.size())
              .mapToObj(i -> values.get(i) + " AS " + dialect.quoteIdentifier(columnNames.get(i)))
              .toList();
      branches.add(selectWriter.preserveAggregation(branch, input.fields()).toSql(items, dialect));
      tableCount = Math.max(tableCount, branch.tableCount());
      length += branches.get(branches.size() - 1).length();
      selectWriter.getSizeLimit().check(length);
    }
    Map<Long, SqlExpression> columns = new HashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      int index = i;
      List<SqlExpression> values = branchValues.stream().map(row -> row.get(index)).toList();
      UnsupportedPushdownException.throwUnless(
          dialect.supports(DialectCapability.UNION_OF_ARRAYS)
              || !fields.get(i).type().hasKind(ScalarType.Kind.ARRAY),
          SelectWriter.UNSUPPORTED_ARRAY);
      SqlExpression column =
          SqlExpression.createDerived("", fields.get(i).type(), values)
              .withBound(values.stream().mapToInt(SqlExpression::bound).max().orElseThrow());
      selectWriter.getInlinedColumns().define(alias, columnNames.get(i), values);
      columns.put(
          fields.get(i).id(),
          column.toColumnRef(alias + "." + dialect.quoteIdentifier(columnNames.get(i))));
    }
    return SelectStatement.from(
        "(" + String.join(" UNION ALL ", branches) + ") " + alias, false, columns, tableCount + 1);
  }

  /**
   * Writes the null-supplying side. Its computed columns must be NULL for an unmatched row, so they
   * are evaluated in a sub-select.
   */
  private SelectStatement writeNullSupplyingSide(Relation side) {
    SelectStatement select = selectWriter.writeRows(side);
    boolean hasOnlyColumnRefs =
        side.fields().stream()
            .allMatch(field -> select.getColumn(field).origin() == SqlExpression.Origin.COLUMN);
    return hasOnlyColumnRefs ? select : selectWriter.toSubselect(select, side.fields());
  }

  /** Puts a join into a sub-select if the source does not support a join in parentheses. */
  private SelectStatement toJoinOperand(SelectStatement select, Relation side) {
    return select.isJoin() && !dialect.supports(DialectCapability.PARENTHESIZED_JOINS)
        ? selectWriter.toSubselect(select, side.fields())
        : select;
  }

  private SelectStatement writeFullJoinSide(Relation side) {
    SelectStatement select = writeNullSupplyingSide(side);
    return select.where().isEmpty() ? select : selectWriter.toSubselect(select, side.fields());
  }

  private static SelectStatement toNullable(SelectStatement side) {
    Map<Long, SqlExpression> columns = new HashMap<>(side.columns());
    columns.replaceAll((id, expression) -> expression.withNullable(true));
    return side.withColumns(columns, Set.of());
  }

  private static Map<Long, SqlExpression> mergeColumns(
      SelectStatement left, SelectStatement right) {
    Map<Long, SqlExpression> columns = new HashMap<>(left.columns());
    columns.putAll(right.columns());
    return columns;
  }

  private static String formatJoinOperand(SelectStatement side) {
    return side.isJoin() ? "(" + side.from() + ")" : side.from();
  }
}
