package dev.sluice.connector.duckdb;

import static dev.sluice.ir.ScalarType.DOUBLE;
import static dev.sluice.ir.ScalarType.INT;
import static dev.sluice.ir.ScalarType.LONG;
import static dev.sluice.ir.TestRelations.createComparison;
import static dev.sluice.ir.TestRelations.createEquality;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.sluice.ir.NamedScalar;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import dev.sluice.ir.ScalarType;
import dev.sluice.ir.SortKey;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Tests aggregates, joins and windows, and the rewrites that precede their SQL. */
class DuckDbRelationsTest extends DuckDbTestBase {
  private Relation.Table createPairs() throws SQLException {
    return createTable(
        List.of(INT, INT),
        List.of(createRow(1, 10), createRow(1, 20), createRow(2, null), createRow(null, 5)));
  }

  private Relation.Aggregate createAggregate(
      Relation input, List<Scalar> keys, Scalar... measures) {
    return new Relation.Aggregate(
        input,
        keys.stream().map(key -> relations.createAlias("k", key)).toList(),
        Stream.of(measures).map(measure -> relations.createAlias("m", measure)).toList());
  }

  private static Relation filterNotNull(Relation input) {
    return new Relation.Filter(
        input, Scalar.createPredicate(Operator.IS_NOT_NULL, getColumn(input, 0)));
  }

  private static Relation joinFirstColumns(Relation.Join.Kind kind, Relation left, Relation right) {
    return new Relation.Join(
        kind, left, right, createEquality(getColumn(left, 0), getColumn(right, 0)));
  }

  @Test
  void optimizerKeepsOverflowErrors() throws SQLException {
    ScalarType wideType = ScalarType.createDecimal(38, 0);
    Relation table =
        createTable(
            List.of(INT, wideType), List.of(createRow(Integer.MAX_VALUE, wideType.getMaxValue())));
    Scalar sum = Scalar.createCall(Operator.ADD, INT, getColumn(table, 0), Scalar.Literal.of(1));
    Scalar product =
        Scalar.createCall(Operator.MULTIPLY, wideType, getColumn(table, 1), getColumn(table, 1));
    for (Relation relation :
        List.of(
            new Relation.Filter(table, createComparison(sum, Operator.GREATER, 5)),
            new Relation.Filter(table, Scalar.createPredicate(Operator.IS_NULL, sum)),
            createAggregate(table, List.of(), Scalar.createCall(Operator.SUM, LONG, sum)),
            createAggregate(table, List.of(), Scalar.createCall(Operator.COUNT, LONG, product)))) {
      assertThatThrownBy(() -> queryRows(relation))
          .as(writeSql(relation))
          .hasMessageContaining("Overflow");
    }
  }

  @Test
  void groupsAndOrdersNanAndNegativeZeroAsSparkDoes() throws SQLException {
    Relation table = createColumnTable(DOUBLE, createRow(-0.0, "nan", 0.0, null, "-nan", "inf"));
    Relation groups =
        createAggregate(
            table, List.of(getColumn(table, 0)), Scalar.createCall(Operator.COUNT, LONG));

    assertThat(
            queryRows(
                new Relation.Sort(groups, List.of(new SortKey(getColumn(groups, 0), true, true)))))
        .containsExactly(
            createRow(null, 1L),
            createRow(0.0, 2L),
            createRow(Double.POSITIVE_INFINITY, 1L),
            createRow(Double.NaN, 2L));
    assertThatThrownBy(() ->
            queryRows(
                createAggregate(
                    table,
                    List.of(),
                    Scalar.createCall(Operator.VAR_POP, DOUBLE, getColumn(table, 0)))))
        .hasMessageContaining("moment out of range");
  }

  @Test
  void aggregatesSkipNullsAsSparkDoes() throws SQLException {
    Relation table = createPairs();
    Scalar key = getColumn(table, 0);
    Scalar value = getColumn(table, 1);

    assertThat(
            queryRows(
                createAggregate(
                    table,
                    List.of(),
                    Scalar.createCall(Operator.COUNT_DISTINCT, LONG, key, value),
                    Scalar.createCall(Operator.MAX_BY, INT, value, key),
                    Scalar.createCall(Operator.MIN_BY, INT, key, value),
                    Scalar.createCall(Operator.BIT_XOR, INT, value))))
        .containsExactly(createRow(2L, null, null, 27));
  }

  @Test
  void partitionsAWindowByAnExpressionThatCanRaiseAnError() throws SQLException {
    Relation table = createColumnTable(ScalarType.DATE, List.of("2024-01-01", "2024-12-31"));
    Relation years =
        new Relation.Project(
            table,
            List.of(
                relations.createAlias(
                    "y", Scalar.createCall(Operator.YEAR, INT, getColumn(table, 0)))));
    NamedScalar rowNumber = relations.createAlias("n", Scalar.createCall(Operator.ROW_NUMBER, INT));
    Relation window =
        new Relation.Window(
            years,
            List.of(getColumn(years, 0)),
            List.of(new SortKey(getColumn(years, 0), true, true)),
            List.of(new Relation.Window.WindowColumn(rowNumber, Optional.empty())));

    assertThat(queryRows(window)).containsExactlyInAnyOrder(createRow(2024, 1), createRow(2024, 2));
  }

  @Test
  void scalarSubqueryWithSeveralRowsFails() throws SQLException {
    Relation.Table table = createColumnTable(INT, List.of(1));
    Scalar subquery = new Scalar.Subquery(createColumnTable(INT, List.of(1, 1)), INT);
    Relation projection =
        new Relation.Project(table, List.of(relations.createAlias("v", subquery)));

    assertThatThrownBy(() -> queryRows(projection)).hasMessageContaining("More than one row");
  }

  @Test
  void nullSafeJoinUsesDistinctPredicate() throws SQLException {
    Relation left = createColumnTable(INT, createRow(0, null));
    Relation right = createColumnTable(INT, createRow(1, null));
    Relation join =
        new Relation.Join(
            Relation.Join.Kind.INNER,
            left,
            right,
            Scalar.createPredicate(
                Operator.NULL_SAFE_EQUAL, getColumn(left, 0), getColumn(right, 0)));

    assertThat(writeSql(join)).contains("IS NOT DISTINCT FROM");
    assertThat(queryRows(join)).containsExactly(createRow(null, null));
  }

  @Test
  void removesOnlyTheNullChecksThatAJoinImplies() throws SQLException {
    Relation left = filterNotNull(createColumnTable(INT, createRow(null, 1, 3)));
    Relation right = filterNotNull(createColumnTable(INT, createRow(null, 1)));
    Relation innerJoin = joinFirstColumns(Relation.Join.Kind.INNER, left, right);
    Relation firstRow =
        new Relation.Limit(
            new Relation.Sort(left, List.of(new SortKey(getColumn(left, 0), true, true))), 0, 1);

    assertThat(writeSql(innerJoin)).doesNotContain("IS NOT NULL");
    assertThat(queryRows(innerJoin)).containsExactly(createRow(1, 1));
    assertThat(queryRows(joinFirstColumns(Relation.Join.Kind.INNER, firstRow, right)))
        .containsExactly(createRow(1, 1));
    assertThat(queryRows(joinFirstColumns(Relation.Join.Kind.RIGHT, left, right)))
        .containsExactly(createRow(1, 1));
    for (Relation.Join.Kind kind : List.of(Relation.Join.Kind.LEFT, Relation.Join.Kind.FULL)) {
      assertThat(queryRows(joinFirstColumns(kind, left, right)))
          .containsExactlyInAnyOrder(createRow(1, 1), createRow(3, null));
    }
    Scalar exists =
        new Scalar.Exists(right, createEquality(getColumn(left, 0), getColumn(right, 0)));
    assertThat(queryRows(new Relation.Filter(left, Scalar.createPredicate(Operator.NOT, exists))))
        .containsExactly(createRow(3));
  }

  @Test
  void groupingSetsRepeatGroupsInsteadOfRows() throws SQLException {
    Relation table = createPairs();
    Relation sets = new Relation.Sequence(relations.createField("set", INT), 2);
    Relation rows = new Relation.Join(Relation.Join.Kind.INNER, table, sets, Scalar.Literal.TRUE);
    List<Scalar> keys =
        List.of(
            getColumn(sets, 0),
            Scalar.createCall(
                Operator.CASE,
                INT,
                createComparison(getColumn(sets, 0), Operator.EQUAL, 0),
                getColumn(table, 0)));
    Relation rollup =
        createAggregate(
            rows,
            keys,
            Scalar.createCall(Operator.COUNT, LONG),
            Scalar.createCall(Operator.SUM, LONG, getColumn(table, 1)));
    Relation distinctRollup =
        createAggregate(
            rows, keys, Scalar.createCall(Operator.COUNT_DISTINCT, LONG, getColumn(table, 0)));

    assertThat(writeSql(rollup)).containsPattern("GROUP BY .* CROSS JOIN");
    assertThat(queryRows(rollup))
        .containsExactlyInAnyOrder(
            createRow(0, 1, 2L, 30L),
            createRow(0, 2, 1L, null),
            createRow(0, null, 1L, 5L),
            createRow(1, null, 4L, 35L));
    assertThat(queryRows(distinctRollup)).contains(createRow(1, null, 2L));
  }

  @Test
  void aggregatesOnlyTheGroupsThatAJoinMatches() throws SQLException {
    Relation dimension = createPairs();
    Relation facts = createPairs();
    Relation join =
        joinFirstColumns(
            Relation.Join.Kind.LEFT,
            new Relation.Filter(
                dimension, createComparison(getColumn(dimension, 1), Operator.EQUAL, 10)),
            createAggregate(
                facts,
                List.of(getColumn(facts, 0)),
                Scalar.createCall(Operator.SUM, LONG, getColumn(facts, 1))));

    assertThat(writeSql(join)).containsPattern("EXISTS .* GROUP BY");
    assertThat(queryRows(join)).containsExactly(createRow(1, 10, 1, 30L));
  }
}
