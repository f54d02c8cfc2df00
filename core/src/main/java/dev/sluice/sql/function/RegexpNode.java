package dev.sluice.sql.function;

import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** A node of a parsed regular expression. */
sealed interface RegexpNode {
  int UNBOUNDED = Integer.MAX_VALUE;

  /** Matches one of {@code codePoints}. */
  record Characters(BitSet codePoints) implements RegexpNode {}

  /** Matches one of {@code alternatives}. The {@code index} is 0 if it does not capture. */
  record Group(int index, List<List<RegexpNode>> alternatives) implements RegexpNode {}

  record Repetition(RegexpNode body, int min, int max, boolean lazy) implements RegexpNode {}

  /** Matches a position. */
  enum Anchor implements RegexpNode {
    START,
    END,
    /** The end, or the position before a final line terminator. */
    END_OF_LAST_LINE
  }

  /** Returns this node and its descendants. */
  default Stream<RegexpNode> streamNodes() {
    Stream<RegexpNode> children = Stream.empty();
    if (this instanceof Group group) {
      children = group.alternatives().stream().flatMap(List::stream);
    } else if (this instanceof Repetition repetition) {
      children = Stream.of(repetition.body());
    }
    return Stream.concat(Stream.of(this), children.flatMap(RegexpNode::streamNodes));
  }

  default boolean canMatchEmpty() {
    if (this instanceof Group group) {
      return group.alternatives().stream()
          .anyMatch(sequence -> sequence.stream().allMatch(RegexpNode::canMatchEmpty));
    }
    return this instanceof Repetition repetition
        ? repetition.min() == 0 || repetition.body().canMatchEmpty()
        : this instanceof Anchor;
  }

  /** Returns the number of nodes after each counted repetition is unrolled. */
  default double getUnrolledSize() {
    if (this instanceof Group group) {
      return group.alternatives().stream()
          .flatMap(List::stream)
          .mapToDouble(RegexpNode::getUnrolledSize)
          .sum();
    }
    return this instanceof Repetition repetition
        ? repetition.body().getUnrolledSize()
            * (repetition.max() == UNBOUNDED ? repetition.min() + 1 : repetition.max())
        : 1;
  }
}
