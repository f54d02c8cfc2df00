package dev.sluice.sql;

import dev.sluice.ir.Field;
import dev.sluice.ir.Operator;
import dev.sluice.ir.Relation;
import dev.sluice.ir.Scalar;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Limits the size of a statement to a linear function of the size of its query.
 *
 * <p>Inlined columns, exact rewrites and emulated joins all repeat SQL, so nesting them is
 * exponential. Spark also repeats subtrees, when it inlines a CTE or copies a filter into each
 * branch of a union. Therefore the query's size counts equal subtrees and equal IN lists once.
 */
final class SizeLimit {
  static final String EXCEEDED =
      "the statement would repeat expressions or subqueries too many times for the source to plan it";

  /** The length that is allowed for any statement. */
  static final int BASE_LENGTH = 32_768;

  /** The characters allowed for each operator, column and operand of the query. */
  static final int LENGTH_PER_NODE = 1_024;

  /** The characters allowed for each character of a literal or of a table's SQL. */
  private static final int LENGTH_PER_CHARACTER = 16;

  private final IdentityHashMap<Relation, Node> nodes = new IdentityHashMap<>();
  private @Nullable Relation query;
  private long maxLength;

  /** A relation or an IN list. A hash collision only lowers the limit. */
  private static final class Node {
    private final List<Node> children = new ArrayList<>();
    private long hash;
    private long allowedLength;

    void add(long valueHash, long length) {
      hash = Long.rotateLeft((hash + valueHash + 1) * 0x9E3779B97F4A7C15L, 29);
      allowedLength += length;
    }

    void addText(String text) {
      add(text.hashCode(), LENGTH_PER_CHARACTER * (text.length() + 4L));
    }

    void addChild(Node child) {
      children.add(child);
      add(child.hash, 0);
    }
  }

  /** Sets the query that {@link #check} applies to. Until then there is no limit. */
  void setQuery(Relation relation) {
    query = relation;
    maxLength = 0;
  }

  /**
   * Throws {@link UnsupportedPushdownException} if {@code length} characters exceed the limit for
   * the query.
   */
  void check(long length) {
    // Most statements are shorter than BASE_LENGTH, and their query is never measured.
    if (query != null && length > BASE_LENGTH) {
      if (maxLength == 0) {
        maxLength = BASE_LENGTH + sumDistinctNodes(getNode(query));
      }
      UnsupportedPushdownException.throwUnless(length <= maxLength, EXCEEDED);
    }
  }

  private static long sumDistinctNodes(Node root) {
    long sum = 0;
    Set<Long> visitedHashes = new HashSet<>();
    Deque<Node> pendingNodes = new ArrayDeque<>(List.of(root));
    while (!pendingNodes.isEmpty()) {
      Node node = pendingNodes.pop();
      if (visitedHashes.add(node.hash)) {
        sum += node.allowedLength;
        pendingNodes.addAll(node.children);
      }
    }
    return sum;
  }

  private Node getNode(Relation relation) {
    Node node = nodes.get(relation);
    if (node == null) {
      node = createNode(relation);
      nodes.put(relation, node);
    }
    return node;
  }

  private Node createNode(Relation relation) {
    Node node = new Node();
    node.add(relation.getClass().getName().hashCode(), LENGTH_PER_NODE);
    // Each copy of a subtree has its own field ids, so columns are hashed by name.
    Map<Long, String> columnNames = new HashMap<>();
    for (Relation input : relation.inputs()) {
      node.addChild(relation instanceof Relation.Union ? createBranchNode(input) : getNode(input));
      input.fields().forEach(field -> columnNames.put(field.id(), field.name()));
    }
    if (relation instanceof Relation.Table table) {
      node.addText(table.table().sql());
    } else if (relation instanceof Relation.Sequence sequence) {
      node.add(sequence.count(), (long) LENGTH_PER_NODE * sequence.count());
    }
    boolean isProjection = relation instanceof Relation.Project;
    if (!isProjection && !(relation instanceof Relation.Filter)) {
      addFields(node, relation.fields());
    }
    for (Scalar scalar : relation.getScalars()) {
      if (isProjection && scalar instanceof Scalar.ColumnRef ref) {
        // A chain of n projections forwards n * n / 2 columns, which need no SQL.
        node.add(columnNames.getOrDefault(ref.id(), "").hashCode(), 0);
      } else {
        addScalar(node, scalar, columnNames);
      }
    }
    return node;
  }

  /** Each branch of a union has a select list of its own. */
  private Node createBranchNode(Relation branch) {
    Node node = new Node();
    node.addChild(getNode(branch));
    addFields(node, branch.fields());
    return node;
  }

  private static void addFields(Node node, List<Field> fields) {
    node.add(fields.size(), (long) LENGTH_PER_NODE * fields.size());
  }

  private void addScalar(Node node, Scalar scalar, Map<Long, String> columnNames) {
    if (scalar instanceof Scalar.Literal literal) {
      node.addText(
          literal.value() instanceof ByteBuffer bytes
              ? SqlLiterals.formatHex(bytes)
              : String.valueOf(literal.value()));
    } else if (scalar instanceof Scalar.ColumnRef ref) {
      node.add(columnNames.getOrDefault(ref.id(), "").hashCode(), LENGTH_PER_NODE);
    } else if (scalar instanceof Scalar.Call call) {
      node.add(call.op().name().hashCode(), getAllowedLength(call));
      Node operands = call.op() == Operator.IN ? new Node() : node;
      for (Scalar argument : call.args()) {
        addScalar(argument instanceof Scalar.Literal ? operands : node, argument, columnNames);
      }
      if (call.op() == Operator.IN) {
        node.addChild(operands);
      }
    } else if (scalar instanceof Scalar.PassthroughCall passthroughCall) {
      node.add(passthroughCall.name().hashCode(), LENGTH_PER_NODE);
      passthroughCall.args().forEach(argument -> addScalar(node, argument, columnNames));
    } else if (scalar instanceof Scalar.Exists exists) {
      node.addChild(getNode(exists.relation()));
      addScalar(node, exists.condition(), columnNames);
    } else if (scalar instanceof Scalar.Subquery subquery) {
      node.addChild(getNode(subquery.relation()));
    }
  }

  /** Some rules embed a table, such as a time zone's offsets, or a long branch for rare values. */
  private static int getAllowedLength(Scalar.Call call) {
    return switch (call.op()) {
      case TO_LOCAL_TIMESTAMP,
          FROM_LOCAL_TIMESTAMP,
          UTC_OFFSET,
          TRUNCATE_IN_ZONE,
          LOWER,
          UPPER,
          JSON_TEXT,
          VARIANT_VALUE,
          TRY_VARIANT_VALUE ->
          BASE_LENGTH;
      default -> LENGTH_PER_NODE;
    };
  }
}
