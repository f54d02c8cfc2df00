package dev.sluice.bench.data;

import java.util.List;
import java.util.Locale;

/** A set of generated tables. */
public enum Schema {
  TPCH,
  TPCDS,
  SHAPES,
  ANALYST,
  SYNC,
  SYNC_UUID,
  SYNC_TABLES;

  /** Returns the name of the schema's database, and of the resource directory of its queries. */
  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  public List<Table> getTables() {
    return switch (this) {
      case TPCH -> TpchTables.getAll();
      case TPCDS -> TpcdsTables.getAll();
      case SHAPES -> SchemaVariantTables.getAll();
      case ANALYST -> AnalystTables.getAll();
      case SYNC -> List.of(SyncTables.createLineitem());
      case SYNC_UUID -> List.of(SyncTables.createUuidLineitem());
      case SYNC_TABLES -> SyncTables.createSmallTables();
    };
  }

  /** Returns whether the workloads of this schema copy its tables to Delta. */
  public boolean isSyncSource() {
    return this == SYNC || this == SYNC_UUID || this == SYNC_TABLES;
  }

  /** Returns the statements that derive further objects from the loaded tables. */
  List<String> getPostLoadStatements() {
    return switch (this) {
      case SHAPES -> SchemaVariantTables.POST_LOAD_STATEMENTS;
      case ANALYST -> AnalystTables.POST_LOAD_STATEMENTS;
      default -> List.of();
    };
  }
}
