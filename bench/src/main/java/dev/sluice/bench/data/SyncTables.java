package dev.sluice.bench.data;

import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The sources of the sync workloads, which modify them. No other workload reads these copies. */
final class SyncTables {
  private static final int SMALL_TABLE_COUNT = 200;
  private static final int SMALL_TABLE_ROW_COUNT = 1000;

  private SyncTables() {}

  static Table createLineitem() {
    Table lineitem = TpchTables.getTable("lineitem");
    return new Table(
        lineitem.name(),
        lineitem.columns(),
        lineitem.primaryKey(),
        List.of(),
        lineitem.partitionColumn(),
        lineitem.rowGenerator());
  }

  /** Returns lineitem with a random UUID as its key, so that key order is not storage order. */
  static Table createUuidLineitem() {
    Table lineitem = TpchTables.getTable("lineitem");
    return new Table(
        lineitem.name(),
        Stream.concat(Stream.of("id UUID"), lineitem.columns().stream()).toList(),
        "id",
        List.of(),
        lineitem.partitionColumn(),
        scale -> lineitem.rowGenerator().apply(scale).map(SyncTables::prependUuid));
  }

  private static List<String> prependUuid(List<String> row) {
    UUID id = UUID.nameUUIDFromBytes(row.toString().getBytes(StandardCharsets.UTF_8));
    return Stream.concat(Stream.of(id.toString()), row.stream()).toList();
  }

  static List<Table> createSmallTables() {
    return IntStream.range(0, SMALL_TABLE_COUNT)
        .mapToObj(tableIndex ->
            new Table(
                "t" + tableIndex,
                List.of("id BIGINT", "name TEXT", "amount DECIMAL(12,2)", "day DATE"),
                "id",
                List.of(),
                Optional.empty(),
                scale ->
                    IntStream.range(0, (int) Math.ceil(SMALL_TABLE_ROW_COUNT * scale))
                        .mapToObj(id -> createSmallRow(tableIndex, id))))
        .toList();
  }

  private static List<String> createSmallRow(int tableIndex, int id) {
    return List.of(
        String.valueOf(id),
        "Row " + id + " of table " + tableIndex,
        String.valueOf(id * 7919L % 10_007),
        LocalDate.of(2024, 1, 1).plusDays(id % 366).toString());
  }
}
