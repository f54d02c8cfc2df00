package dev.sluice.sql;

import dev.sluice.ir.Field;
import dev.sluice.ir.PartitionRange;
import dev.sluice.ir.Relation;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Turns repeated aggregates into CTEs. Spark inlines CTEs and copies a subquery to both sides of a
 * join, and a source would evaluate every copy.
 */
final class CommonSubplanExtractor {
  private final IdentityHashMap<Relation, String> keys;
  private final Map<String, Cte> ctes = new LinkedHashMap<>();

  private record Cte(String name, String sql, List<SqlExpression> columns) {}

  /** {@code keys} maps all copies of one subplan to the same key. */
  CommonSubplanExtractor(IdentityHashMap<Relation, String> keys) {
    this.keys = keys;
  }

  boolean isExtracted(Relation relation) {
    return keys.containsKey(relation);
  }

  /** Returns a SELECT from the CTE of {@code copy}, and defines the CTE for the first copy. */
  SelectStatement writeCteScan(Relation copy, SelectWriter selectWriter) {
    List<Field> fields = copy.fields();
    String key = Objects.requireNonNull(keys.get(copy));
    Cte cte = ctes.get(key);
    if (cte == null) {
      SelectStatement select =
          selectWriter.preserveAggregation(selectWriter.writeNode(copy), fields);
      List<SqlExpression> expressions =
          fields.stream().map(select::getColumn).map(SqlExpression::toSubselectItem).toList();
      List<String> items =
          IntStream.range(0, expressions.size())
              .mapToObj(i -> expressions.get(i) + " AS c" + i)
              .toList();
      cte =
          new Cte(
              "sluice_" + ctes.size(), select.toSql(items, selectWriter.getDialect()), expressions);
      ctes.put(key, cte);
    }
    String alias = selectWriter.generateTableAlias();
    Map<Long, SqlExpression> columns = new HashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      columns.put(fields.get(i).id(), cte.columns().get(i).toColumnRef(alias + ".c" + i));
    }
    return SelectStatement.from(cte.name() + " " + alias, false, columns, 1);
  }

  String formatWithClause() {
    return ctes.isEmpty()
        ? ""
        : ctes.values().stream()
            .map(cte -> cte.name() + " AS MATERIALIZED (" + cte.sql() + ")")
            .collect(Collectors.joining(", ", "WITH ", " "));
  }

  static CommonSubplanExtractor of(Relation root, SqlDialect dialect) {
    IdentityHashMap<Relation, String> keysByCopy = new IdentityHashMap<>();
    List<Relation> nodes = root.collectNodes();
    if (!dialect.supports(DialectCapability.MATERIALIZED_CTE)
        || nodes.stream().filter(Relation.Aggregate.class::isInstance).count() < 2) {
      return new CommonSubplanExtractor(keysByCopy);
    }
    Set<Relation> excludedNodes = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Relation node : nodes) {
      if (node instanceof Relation.Join join && join.lateral()) {
        excludedNodes.addAll(join.right().collectNodes());
      }
    }
    // Writing the SQL of every node takes quadratic time, so a cheap key excludes most nodes first.
    IdentityHashMap<Relation, List<String>> aggregateKeys = new IdentityHashMap<>();
    Map<List<String>, Integer> keyCounts = new HashMap<>();
    for (Relation node : nodes) {
      if (node instanceof Relation.Aggregate) {
        keyCounts.merge(
            aggregateKeys.computeIfAbsent(node, CommonSubplanExtractor::createKey),
            1,
            Integer::sum);
      }
    }
    Map<String, List<Relation>> nodesBySql =
        nodes.stream()
            .filter(node -> !excludedNodes.contains(node))
            .filter(
                node -> keyCounts.getOrDefault(aggregateKeys.get(skipRowOperators(node)), 0) > 1)
            .collect(
                Collectors.groupingBy(
                    node -> writeComparableSql(node, dialect),
                    LinkedHashMap::new,
                    Collectors.toList()));
    // The largest subplan is extracted first, because its own subplans are then evaluated once.
    for (Map.Entry<String, List<Relation>> entry :
        nodesBySql.entrySet().stream()
            .sorted(
                Comparator.comparingInt(group -> -group.getValue().get(0).collectNodes().size()))
            .toList()) {
      List<Relation> equalSubplans = findOutermost(entry.getValue(), excludedNodes);
      if (equalSubplans.size() > 1) {
        equalSubplans.forEach(copy -> keysByCopy.put(copy, entry.getKey()));
        equalSubplans.forEach(copy -> excludedNodes.addAll(copy.collectNodes()));
      }
    }
    return new CommonSubplanExtractor(keysByCopy);
  }

  /** Excludes the input of an identity projection, which has the same SQL and is not a copy. */
  private static List<Relation> findOutermost(
      List<Relation> nodesWithEqualSql, Set<Relation> excludedNodes) {
    Set<Relation> descendants = Collections.newSetFromMap(new IdentityHashMap<>());
    nodesWithEqualSql.forEach(
        node -> node.inputs().forEach(input -> descendants.addAll(input.collectNodes())));
    return nodesWithEqualSql.stream()
        .filter(node -> !excludedNodes.contains(node) && !descendants.contains(node))
        .toList();
  }

  private static Relation skipRowOperators(Relation node) {
    return node instanceof Relation.Filter || node instanceof Relation.Project
        ? skipRowOperators(node.inputs().get(0))
        : node;
  }

  /** Returns the tables and nested aggregates, which are equal for aggregates with equal SQL. */
  private static List<String> createKey(Relation aggregate) {
    return aggregate.collectNodes().stream()
        .filter(node -> node instanceof Relation.Table || node instanceof Relation.Aggregate)
        .map(node -> node instanceof Relation.Table table ? table.table().sql() : "")
        .sorted()
        .toList();
  }

  /** Returns the SQL of {@code node} with its field types, since a widening cast emits no SQL. */
  private static String writeComparableSql(Relation node, SqlDialect dialect) {
    SelectStatement select =
        new SelectWriter(dialect, PartitionRange.FULL_TABLE, false).write(node);
    return select.toSql(
        node.fields().stream().map(field -> select.getColumn(field) + " " + field.type()).toList(),
        dialect);
  }
}
