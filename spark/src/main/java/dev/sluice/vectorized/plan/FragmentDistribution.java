package dev.sluice.vectorized.plan;

import dev.sluice.ir.Relation;
import dev.sluice.vectorized.FileInput;
import dev.sluice.vectorized.pruning.RepeatableRelations;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Decides whether a relation runs whole in one task, or with one input divided among tasks. */
final class FragmentDistribution {
  /** Below this size, merging partial results costs more than the other executors save. */
  private static final long MIN_DIVIDED_BYTES = 32 << 20;

  private final NativeInputs inputs;
  private final TaskLayout layout;
  private final boolean isCluster;
  private final boolean isForced;

  FragmentDistribution(
      NativeInputs inputs, TaskLayout layout, boolean isCluster, boolean isForced) {
    this.inputs = inputs;
    this.layout = layout;
    this.isCluster = isCluster;
    this.isForced = isForced;
  }

  boolean suitsOneExecutor(Relation relation) {
    return !isCluster
        || layout.outperformsShuffle(1, 0, sumScanBytes(inputs.findFileInputs(relation)));
  }

  /** Returns whether {@code relation} runs faster in tasks on several executors. */
  boolean benefitsFromExecutors(Relation relation) {
    return isCluster
        && (isForced || sumScanBytes(inputs.findFileInputs(relation)) >= MIN_DIVIDED_BYTES);
  }

  /**
   * Returns the name of the largest input, if the result of {@code relation} is the union of its
   * results for any division of that input's files, and if every task can read the other inputs.
   * Those must be repeatable, because each task computes them again.
   */
  Optional<String> findDivisibleInput(Relation relation) {
    return findDivisibleInput(relation, relation);
  }

  /** As {@link #findDivisibleInput}, for the projection of a partial aggregate or top N. */
  Optional<String> findDivisibleInputOfPartial(Relation relation) {
    Relation operator = relation.inputs().get(0);
    if (operator instanceof Relation.Limit limit && limit.input() instanceof Relation.Sort sort) {
      operator = sort;
    }
    return operator.getScalars().stream().allMatch(RepeatableRelations::isRepeatable)
        ? findDivisibleInput(relation, operator.inputs().get(0))
        : Optional.empty();
  }

  private Optional<String> findDivisibleInput(Relation relation, Relation dividedPart) {
    List<FileInput> fileInputs = inputs.findFileInputs(relation);
    return fileInputs.stream()
        .max(Comparator.comparingLong(inputs::estimateScanBytes))
        .filter(input -> input.getFileSizes().size() > 1)
        .filter(input -> canReadOtherInputs(input, sumScanBytes(fileInputs)))
        .map(FileInput::name)
        .filter(name ->
            relation.collectTables().stream()
                    .filter(table -> table.table().name().equals(name))
                    .count()
                == 1)
        .filter(name ->
            mapsEachRow(dividedPart, name) && RepeatableRelations.isRepeatable(dividedPart));
  }

  private boolean canReadOtherInputs(FileInput dividedInput, long totalBytes) {
    long dividedBytes = inputs.estimateScanBytes(dividedInput);
    return layout.outperformsShuffle(
        layout.getGroupCount(dividedInput.getFileSizes()), dividedBytes, totalBytes - dividedBytes);
  }

  /**
   * Returns whether each result row derives from exactly one row of the input. That is false for a
   * subquery's input, and for a side of a join whose other side's unmatched rows are preserved.
   */
  private static boolean mapsEachRow(Relation relation, String inputName) {
    if (relation instanceof Relation.Table table) {
      return table.table().name().equals(inputName);
    }
    if (relation instanceof Relation.Join join) {
      boolean isInner = join.kind() == Relation.Join.Kind.INNER;
      return ((isInner || join.kind() == Relation.Join.Kind.LEFT)
              && mapsEachRow(join.left(), inputName))
          || ((isInner || join.kind() == Relation.Join.Kind.RIGHT)
              && mapsEachRow(join.right(), inputName));
    }
    return (relation instanceof Relation.Filter || relation instanceof Relation.Project)
        && mapsEachRow(relation.inputs().get(0), inputName);
  }

  private long sumScanBytes(List<FileInput> fileInputs) {
    return fileInputs.stream().mapToLong(inputs::estimateScanBytes).sum();
  }
}
