package dev.sluice.procedure;

import dev.sluice.catalog.SessionCatalogConf;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.connector.catalog.Identifier;
import org.apache.spark.sql.connector.catalog.ProcedureCatalog;
import org.apache.spark.sql.connector.catalog.procedures.UnboundProcedure;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;

/** The catalog of the {@code sys} procedures. It is public because Spark loads it by name. */
public final class SystemCatalog implements ProcedureCatalog {
  public static final String NAME = SessionCatalogConf.PROCEDURE_CATALOG;

  private static final List<SystemProcedure> PROCEDURES =
      Stream.of(
              HealthProcedures.createProcedures(),
              List.of(SyncProcedure.create(), DiffProcedure.create()))
          .flatMap(List::stream)
          .toList();

  public static boolean hasProcedure(String name) {
    return findProcedure(name).isPresent();
  }

  @Override
  public void initialize(String name, CaseInsensitiveStringMap options) {}

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public UnboundProcedure loadProcedure(Identifier procedure) {
    return findProcedure(procedure.name())
        .filter(candidate -> procedure.namespace().length == 0)
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.ROUTINE_NOT_FOUND,
                "There is no procedure sys.%s. There are: %s."
                    .formatted(
                        procedure,
                        PROCEDURES.stream()
                            .map(SystemProcedure::name)
                            .collect(Collectors.joining(", ")))));
  }

  @Override
  public Identifier[] listProcedures(String[] namespace) {
    return PROCEDURES.stream()
        .map(procedure -> Identifier.of(new String[0], procedure.name()))
        .toArray(Identifier[]::new);
  }

  private static Optional<SystemProcedure> findProcedure(String name) {
    return PROCEDURES.stream()
        .filter(procedure -> procedure.name().equalsIgnoreCase(name))
        .findFirst();
  }
}
