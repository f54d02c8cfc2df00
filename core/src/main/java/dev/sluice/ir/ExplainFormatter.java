package dev.sluice.ir;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Formats the pushed operators of a relation for EXPLAIN. */
public final class ExplainFormatter {
  private static final List<Map.Entry<Class<? extends Relation>, String>> OPERATOR_NAMES =
      List.of(
          Map.entry(Relation.Sample.class, "sample"),
          Map.entry(Relation.Filter.class, "filter"),
          Map.entry(Relation.Join.class, "join"),
          Map.entry(Relation.Union.class, "union"),
          Map.entry(Relation.Aggregate.class, "aggregate"),
          Map.entry(Relation.Window.class, "window"),
          Map.entry(Relation.Sort.class, "sort"),
          Map.entry(Relation.Limit.class, "limit"));
  private static final int MAX_LIST_ITEMS = 25;
  private static final String INDENT = "     ";

  private final Map<Long, String> fieldNames = new HashMap<>();
  private final Relation root;

  public ExplainFormatter(Relation root) {
    this.root = root;
    List<Relation> nodes = root.collectNodes();
    nodes.forEach(node -> node.fields().forEach(field -> fieldNames.put(field.id(), field.name())));
    for (Relation node : nodes) {
      if (node instanceof Relation.Aggregate aggregate) {
        aggregate
            .measures()
            .forEach(
                measure -> fieldNames.put(measure.field().id(), formatScalar(measure.value())));
      }
    }
  }

  /**
   * Returns the text of each section by heading. {@code PushedFilters} is present even if it is
   * empty.
   */
  public Map<String, String> formatSections() {
    return formatSections(root, "   ");
  }

  private Map<String, String> formatSections(Relation relation, String indent) {
    Map<String, List<String>> itemsByHeading = new LinkedHashMap<>();
    Map<String, String> inputSections = new LinkedHashMap<>();
    itemsByHeading.put("PushedFilters", new ArrayList<>());
    BiConsumer<String, Stream<String>> sectionAppender =
        (heading, items) ->
            itemsByHeading
                .computeIfAbsent(heading, key -> new ArrayList<>())
                .addAll(0, items.toList());
    Relation node = relation;
    for (; node instanceof Relation.Unary unary; node = unary.input()) {
      appendOperator(unary, sectionAppender);
    }
    if (node instanceof Relation.Join join) {
      sectionAppender.accept(
          "PushedFilters", join.condition().getConjuncts().stream().map(this::formatScalar));
      inputSections.put(
          "PushedJoins",
          join.kind()
              + formatInput("[L]: ", join.left(), indent)
              + formatInput("[R]: ", join.right(), indent));
    } else if (node instanceof Relation.Union union) {
      inputSections.put(
          "PushedUnion",
          "ALL"
              + union.inputs().stream()
                  .map(input -> formatInput("[U]: ", input, indent))
                  .collect(Collectors.joining()));
    }
    Map<String, String> sections = new LinkedHashMap<>();
    sections.put(
        "Relation", node instanceof Relation.Sequence ? "grouping sets" : formatTableNames(node));
    itemsByHeading.forEach((heading, items) ->
        sections.put(
            heading,
            heading.matches("Pushed(Limit|Offset|Sample)")
                ? String.join(", ", items)
                : "[" + String.join(", ", items) + "]"));
    sections.putAll(inputSections);
    return sections;
  }

  private void appendOperator(
      Relation.Unary node, BiConsumer<String, Stream<String>> sectionAppender) {
    if (node instanceof Relation.Filter filter) {
      sectionAppender.accept(
          "PushedFilters", filter.condition().getConjuncts().stream().map(this::formatScalar));
    } else if (node instanceof Relation.Aggregate aggregate) {
      sectionAppender.accept(
          "PushedAggregates",
          aggregate.measures().stream().map(measure -> formatScalar(measure.value())));
      sectionAppender.accept(
          "PushedGroupBy", aggregate.keys().stream().map(key -> formatScalar(key.value())));
    } else if (node instanceof Relation.Window window) {
      sectionAppender.accept(
          "PushedWindows",
          window.columns().stream()
              .map(windowColumn -> formatScalar(windowColumn.column().value())));
    } else if (node instanceof Relation.Sort sort) {
      sectionAppender.accept(
          "PushedOrderBy",
          sort.keys().stream()
              .map(key ->
                  formatScalar(key.value())
                      + (key.ascending() ? " ASC" : " DESC")
                      + (key.nullsFirst() ? " NULLS FIRST" : " NULLS LAST")));
    } else if (node instanceof Relation.Sample sample) {
      // In binary floating point, 100 * 0.07 is 7.000000000000001.
      double percent = BigDecimal.valueOf(sample.fraction()).movePointRight(2).doubleValue();
      sectionAppender.accept("PushedSample", Stream.of(percent + " PERCENT"));
    } else if (node instanceof Relation.Limit limit) {
      if (limit.count() != Relation.Limit.UNLIMITED) {
        sectionAppender.accept("PushedLimit", Stream.of("LIMIT " + limit.count()));
      }
      if (limit.offset() > 0) {
        sectionAppender.accept("PushedOffset", Stream.of("OFFSET " + limit.offset()));
      }
    }
  }

  private String formatInput(String label, Relation input, String indent) {
    return "\n"
        + indent
        + label
        + formatSections(input, indent + INDENT + "   ").entrySet().stream()
            .map(entry -> entry.getKey() + ": " + entry.getValue())
            .collect(Collectors.joining("\n" + indent + INDENT));
  }

  /** Returns the comma-separated names of the tables that {@code relation} scans. */
  public static String formatTableNames(Relation relation) {
    return relation.collectTableNames().stream().distinct().collect(Collectors.joining(", "));
  }

  /** Returns the kinds of operators in {@code relation}, other than scans and projections. */
  public static List<String> listOperatorNames(Relation relation) {
    List<Relation> nodes = relation.collectNodes();
    return OPERATOR_NAMES.stream()
        .filter(entry -> nodes.stream().anyMatch(entry.getKey()::isInstance))
        .map(Map.Entry::getValue)
        .toList();
  }

  private String formatScalar(Scalar scalar) {
    if (scalar instanceof Scalar.ColumnRef ref) {
      return fieldNames.getOrDefault(ref.id(), "?");
    } else if (scalar instanceof Scalar.Literal literal) {
      return formatLiteral(literal.value());
    } else if (scalar instanceof Scalar.Call call) {
      return formatCall(call);
    } else if (scalar instanceof Scalar.PassthroughCall passthrough) {
      return passthrough.name() + "(" + formatList(passthrough.args(), ", ") + ")";
    } else if (scalar instanceof Scalar.Exists exists) {
      return "EXISTS ("
          + formatTableNames(exists.relation())
          + " WHERE "
          + formatScalar(exists.condition())
          + ")";
    }
    return "(subquery of "
        + scalar.getSubqueries().stream()
            .map(ExplainFormatter::formatTableNames)
            .collect(Collectors.joining())
        + ")";
  }

  private String formatCall(Scalar.Call call) {
    Operator op = call.op();
    return switch (op) {
      case AND, OR, ADD, SUBTRACT, MULTIPLY, DIVIDE ->
          "(" + formatList(call.args(), " " + op.getSqlSymbol() + " ") + ")";
      case EQUAL,
          NOT_EQUAL,
          LESS,
          LESS_OR_EQUAL,
          GREATER,
          GREATER_OR_EQUAL,
          NULL_SAFE_EQUAL,
          LIKE ->
          formatList(call.args(), " " + op.getSqlSymbol() + " ");
      case IS_NULL, IS_NOT_NULL -> formatScalar(call.getArg(0)) + " " + op.getSqlSymbol();
      case IN ->
          formatScalar(call.getArg(0))
              + " IN ("
              + formatList(call.args().subList(1, call.args().size()), ", ")
              + ")";
      case CAST -> "CAST(" + formatScalar(call.getArg(0)) + " AS " + call.type() + ")";
      default ->
          op
              + "("
              + (op == Operator.COUNT && call.args().isEmpty()
                  ? "*"
                  : formatList(call.args(), ", "))
              + ")";
    };
  }

  private String formatList(List<Scalar> items, String separator) {
    String text =
        items.stream()
            .limit(MAX_LIST_ITEMS)
            .map(this::formatScalar)
            .collect(Collectors.joining(separator));
    return items.size() > MAX_LIST_ITEMS
        ? text + separator + "... " + (items.size() - MAX_LIST_ITEMS) + " more"
        : text;
  }

  private static String formatLiteral(@Nullable Object value) {
    if (value instanceof ByteBuffer bytes) {
      return "<" + bytes.remaining() + " bytes>";
    }
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    return value == null
        ? "NULL"
        : value instanceof Number || value instanceof Boolean
            ? value.toString()
            : "'" + value + "'";
  }
}
