package dev.sluice.tablepair;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.Optional;

/**
 * A source table and its target.
 *
 * @param sourceExists false for a table that only the target schema contains
 * @param error the reason why the pair cannot be processed. It does not affect the other pairs.
 */
public record TablePair(
    TableName source,
    TableName target,
    boolean sourceExists,
    boolean targetExists,
    Optional<SluiceException> error) {

  TablePair withError(ErrorCondition condition, String message) {
    return new TablePair(
        source,
        target,
        sourceExists,
        targetExists,
        Optional.of(new SluiceException(condition, message)));
  }
}
