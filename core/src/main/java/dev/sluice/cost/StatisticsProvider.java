package dev.sluice.cost;

import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.RemoteTableHandle;
import java.util.OptionalDouble;

/** Supplies table statistics to a {@link CardinalityEstimator}. */
public interface StatisticsProvider {
  /** Has no statistics for any table. */
  StatisticsProvider NONE =
      new StatisticsProvider() {
        @Override
        public TableStatistics getStatistics(RemoteTableHandle table) {
          return TableStatistics.UNKNOWN;
        }

        @Override
        public OptionalDouble getDistinctCount(RemoteTableHandle table, RemoteColumnHandle column) {
          return OptionalDouble.empty();
        }
      };

  TableStatistics getStatistics(RemoteTableHandle table);

  /** Returns the number of distinct values in {@code column}, if it is inexpensive to obtain. */
  OptionalDouble getDistinctCount(RemoteTableHandle table, RemoteColumnHandle column);
}
