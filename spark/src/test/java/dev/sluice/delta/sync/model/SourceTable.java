package dev.sluice.delta.sync.model;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A generated source table, and the random changes of its definition and its storage. */
final class SourceTable {
  /** The lowest {@code n} and {@code id} of the partition that is exchanged. */
  private static final int EXTRA_PARTITION_START = 1_000_000;

  private static final List<Integer> INITIAL_ROW_COUNTS = List.of(0, 5, 150, 400, 1100, 1100);

  /** The definition of the table when it was dumped. */
  private record Dump(SequencedMap<String, ColumnType> valueColumns, boolean hasPrimaryKey) {}

  private final SourceSession session;
  private final Random random;
  private final String name;
  private final KeyType keyType;
  private final String keyCollation;
  private final boolean isPartitioned;
  private final SequencedMap<String, ColumnType> valueColumns = new LinkedHashMap<>();
  private final DmlGenerator dml;
  private boolean hasPrimaryKey;
  private int nextNameSuffix;
  private @Nullable Dump dump;

  /** A table whose rows were committed earlier, and that can become the extra partition. */
  private @Nullable String stagedPartition;

  private @Nullable String attachedPartition;

  SourceTable(SourceSession session, Random random, String name) {
    this.session = session;
    this.random = random;
    this.name = name;
    keyType = choose(List.of(KeyType.values()));
    keyCollation =
        choose(
            session.isPostgres()
                ? List.of("\"C\"", "\"en-x-icu\"", "\"sv-x-icu\"")
                : List.of("utf8mb4_bin", "utf8mb4_general_ci", "latin1_swedish_ci"));
    isPartitioned =
        (keyType == KeyType.SEQUENTIAL || keyType == KeyType.NONE) && random.nextInt(3) > 0;
    hasPrimaryKey = keyType != KeyType.NONE;
    valueColumns.put("a", ColumnType.TEXT);
    valueColumns.put("b", ColumnType.chooseValueType(random));
    valueColumns.put("c", choose(List.of(ColumnType.INT, ColumnType.DECIMAL)));
    dml = new DmlGenerator(session, random, name, keyType, valueColumns);
    session.getLog().addEvent("table: key " + keyType);
    createTable();
    int rowCount = choose(INITIAL_ROW_COUNTS);
    if (rowCount > 0) {
      session.executeAndCommit(dml.formatInsert(name, rowCount, 0));
    }
  }

  String getName() {
    return name;
  }

  /** Returns the columns of the primary key; empty if the table has none now. */
  Set<String> getKeyColumns() {
    return hasPrimaryKey ? keyType.getColumns().keySet() : Set.of();
  }

  TableState readState() {
    return session.readState(name, dml.getColumns());
  }

  private void createTable() {
    List<String> definitions = new ArrayList<>();
    dml.getColumns()
        .forEach((column, type) ->
            definitions.add(
                session.quoteName(column)
                    + " "
                    + type.getSourceType(session.getType())
                    + (column.equals("id_text") ? " COLLATE " + keyCollation : "")));
    if (hasPrimaryKey) {
      definitions.add(formatPrimaryKey());
    }
    String createSql = "CREATE TABLE %s (%s)".formatted(name, String.join(", ", definitions));
    String partitioning = " PARTITION BY RANGE (" + (keyType == KeyType.NONE ? "n" : "id") + ")";
    attachedPartition = null;
    if (!isPartitioned) {
      session.executeAndCommit(createSql);
    } else if (session.isPostgres()) {
      session.executeAndCommit(createSql + partitioning);
      session.executeAndCommit(
          "CREATE TABLE %1$s_main PARTITION OF %1$s FOR VALUES FROM (MINVALUE) TO (%2$d)"
              .formatted(name, EXTRA_PARTITION_START));
      attachedPartition = createName("x_" + name);
      session.executeAndCommit(
          "CREATE TABLE %s PARTITION OF %s %s"
              .formatted(attachedPartition, name, formatExtraPartitionBounds()));
    } else {
      session.executeAndCommit(
          createSql
              + partitioning
              + " (PARTITION main VALUES LESS THAN (%d), PARTITION extra VALUES LESS THAN MAXVALUE)"
                  .formatted(EXTRA_PARTITION_START));
    }
  }

  private static String formatExtraPartitionBounds() {
    return "FOR VALUES FROM (" + EXTRA_PARTITION_START + ") TO (MAXVALUE)";
  }

  private String formatPrimaryKey() {
    return "CONSTRAINT %s_key PRIMARY KEY (%s)"
        .formatted(name, String.join(", ", keyType.getColumns().keySet()));
  }

  DmlGenerator getDml() {
    return dml;
  }

  /** Changes the columns or the key. Requires that no transaction is open. */
  void applyRandomDdl() {
    dropStagedPartition();
    String column = dml.chooseValueColumn();
    switch (random.nextInt(8)) {
      case 0 -> {
        addColumn(createName("v"));
        dropColumn(column);
      }
      case 1 -> {
        ColumnType type = valueColumns.get(column);
        dropColumn(column);
        addColumn(column, type);
      }
      case 2 -> renameColumn(column, createName(choose(List.of("r", "new name "))));
      case 3, 4 -> changeColumnType(column);
      case 5 -> togglePrimaryKey();
      default -> addColumn(createName(choose(List.of("v", "v", "Added column "))));
    }
  }

  void addColumnWithoutOtherChange() {
    dropStagedPartition();
    addColumn(createName("v"));
  }

  private void addColumn(String column) {
    addColumn(column, ColumnType.chooseValueType(random));
  }

  /** On PostgreSQL, a constant default changes every row without writing any. */
  private void addColumn(String column, ColumnType type) {
    alterTable(
        "ADD COLUMN %s %s%s"
            .formatted(
                session.quoteName(column),
                type.getSourceType(session.getType()),
                random.nextBoolean()
                    ? " DEFAULT (" + type.generateValue(session.getType(), random) + ")"
                    : ""));
    if (session.isPostgres()) {
      // The old rows keep the value, and a later change of the type need not convert a default.
      alterTable("ALTER COLUMN " + session.quoteName(column) + " DROP DEFAULT");
    }
    valueColumns.put(column, type);
  }

  private void dropColumn(String column) {
    alterTable("DROP COLUMN " + session.quoteName(column));
    valueColumns.remove(column);
  }

  private void renameColumn(String column, String newName) {
    alterTable(
        "RENAME COLUMN %s TO %s".formatted(session.quoteName(column), session.quoteName(newName)));
    valueColumns.put(newName, valueColumns.remove(column));
  }

  private void changeColumnType(String preferredColumn) {
    Optional<String> convertibleColumn =
        Stream.concat(Stream.of(preferredColumn), valueColumns.keySet().stream())
            .filter(column -> !valueColumns.get(column).getConversions().isEmpty())
            .findFirst();
    convertibleColumn.ifPresent(column -> {
      ColumnType newType = choose(valueColumns.get(column).getConversions());
      String quotedName = session.quoteName(column);
      String sourceType = newType.getSourceType(session.getType());
      if (newType == ColumnType.INT) {
        session.executeAndCommit("UPDATE %s SET %2$s = %2$s %% 1000".formatted(name, quotedName));
      }
      alterTable(
          (session.isPostgres() ? "ALTER COLUMN %s TYPE %s" : "MODIFY COLUMN %s %s")
              .formatted(quotedName, sourceType));
      valueColumns.put(column, newType);
    });
  }

  private void togglePrimaryKey() {
    if (keyType != KeyType.NONE) {
      String dropClause =
          session.isPostgres() ? "DROP CONSTRAINT " + name + "_key" : "DROP PRIMARY KEY";
      alterTable(hasPrimaryKey ? dropClause : "ADD " + formatPrimaryKey());
      hasPrimaryKey = !hasPrimaryKey;
    }
  }

  private void alterTable(String clause) {
    session.executeAndCommit("ALTER TABLE " + name + " " + clause);
  }

  /**
   * Moves or replaces rows in bulk: the operations that a cursor column or a transaction ID does
   * not reveal. Requires that no transaction is open.
   */
  void applyRandomBulkOperation(boolean mayRestoreDump) {
    if (isPartitioned && random.nextInt(3) > 0) {
      exchangePartition();
    } else if (mayRestoreDump && random.nextBoolean()) {
      restoreDump();
    } else if (random.nextInt(3) > 0) {
      truncateAndReload();
    } else {
      session.getLog().addEvent("source: VACUUM or OPTIMIZE");
      session.executeAndCommit(
          (session.isPostgres()
                  ? choose(List.of("VACUUM FULL ", "VACUUM FREEZE "))
                  : "OPTIMIZE TABLE ")
              + name);
    }
  }

  /** Prepares the dump and the partition that later operations use, so that their rows are old. */
  void prepareBulkOperations() {
    createDump();
    if (isPartitioned && stagedPartition == null) {
      stagePartition();
    }
  }

  private void truncateAndReload() {
    session.getLog().addEvent("source: TRUNCATE and reload");
    String copy = createName("x_" + name);
    session.executeAndCommit(
        "CREATE TABLE %s AS SELECT * FROM %s WHERE NOT (%s)"
            .formatted(copy, name, random.nextBoolean() ? "false" : dml.generatePredicate()));
    session.executeAndCommit("TRUNCATE TABLE " + name);
    loadRows(copy);
    session.executeAndCommit("DROP TABLE " + copy);
  }

  private void loadRows(String table) {
    session.executeAndCommit(
        "INSERT INTO %s (%2$s) SELECT %2$s FROM %3$s ORDER BY n DESC"
            .formatted(name, dml.formatColumnNames(), table));
  }

  private void createDump() {
    session.executeAndCommit("DROP TABLE IF EXISTS x_dump_" + name);
    session.executeAndCommit("CREATE TABLE x_dump_%1$s AS SELECT * FROM %1$s".formatted(name));
    dump = new Dump(new LinkedHashMap<>(valueColumns), hasPrimaryKey);
  }

  /** Replaces the table with a new one that has the columns and rows of an earlier moment. */
  private void restoreDump() {
    session.getLog().addEvent("source: dropped and restored from a copy");
    if (dump == null || random.nextInt(3) == 0) {
      createDump();
    }
    dropStagedPartition();
    session.executeAndCommit("DROP TABLE " + name);
    valueColumns.clear();
    valueColumns.putAll(dump.valueColumns());
    hasPrimaryKey = dump.hasPrimaryKey();
    createTable();
    loadRows("x_dump_" + name);
  }

  private void stagePartition() {
    stagedPartition = createName("x_" + name);
    if (session.isPostgres()) {
      session.executeAndCommit("CREATE TABLE %s (LIKE %s)".formatted(stagedPartition, name));
    } else {
      session.executeAndCommit("CREATE TABLE %s LIKE %s".formatted(stagedPartition, name));
      session.executeAndCommit("ALTER TABLE " + stagedPartition + " REMOVE PARTITIONING");
    }
    session.executeAndCommit(
        dml.formatInsert(stagedPartition, choose(List.of(2, 120)), EXTRA_PARTITION_START));
  }

  private void exchangePartition() {
    session.getLog().addEvent("source: exchanged partition");
    if (stagedPartition == null) {
      stagePartition();
    }
    if (session.isPostgres()) {
      alterTable("DETACH PARTITION " + attachedPartition);
      alterTable("ATTACH PARTITION " + stagedPartition + " " + formatExtraPartitionBounds());
      String detachedPartition = attachedPartition;
      attachedPartition = stagedPartition;
      stagedPartition = detachedPartition;
    } else {
      alterTable("EXCHANGE PARTITION extra WITH TABLE " + stagedPartition);
    }
  }

  private void dropStagedPartition() {
    if (stagedPartition != null) {
      session.executeAndCommit("DROP TABLE " + stagedPartition);
      stagedPartition = null;
    }
  }

  void dropTables() {
    dropStagedPartition();
    session.executeAndCommit("DROP TABLE IF EXISTS %1$s, x_dump_%1$s".formatted(name));
  }

  private String createName(String prefix) {
    return prefix + "_" + nextNameSuffix++;
  }

  private <T> T choose(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
