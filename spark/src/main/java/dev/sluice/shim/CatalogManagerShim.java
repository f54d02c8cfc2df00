package dev.sluice.shim;

import dev.sluice.interop.ScalaConverters;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.analysis.AnalysisContext;
import org.apache.spark.sql.connector.catalog.CatalogPlugin;
import org.apache.spark.sql.internal.SessionState;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Calls a session's {@code CatalogManager} by reflection: it is a class in Spark 4.1 and an
 * interface since 4.2, so no compiled call links on both.
 */
public final class CatalogManagerShim {
  /** A catalog, and the parts of a name relative to that catalog. */
  public record CatalogAndIdentifier(CatalogPlugin catalog, List<String> parts) {}

  private final Object manager;

  private CatalogManagerShim(Object manager) {
    this.manager = manager;
  }

  public static CatalogManagerShim of(SparkSession session) {
    return new CatalogManagerShim(
        ReflectiveAccess.invoke(
            ReflectiveAccess.getMethod(SessionState.class, "catalogManager"),
            session.sessionState()));
  }

  public Optional<CatalogPlugin> findCatalog(String name) {
    return (Boolean) invokeMethod("isCatalogRegistered", name)
        ? Optional.of((CatalogPlugin) invokeMethod("catalog", name))
        : Optional.empty();
  }

  public CatalogPlugin getCurrentCatalog() {
    return (CatalogPlugin) invokeMethod("currentCatalog");
  }

  public List<String> getCurrentNamespace() {
    return List.of((String[]) invokeMethod("currentNamespace"));
  }

  public void setCurrentCatalog(String name) {
    invokeMethod("setCurrentCatalog", name);
  }

  /**
   * Resolves the name of a namespace as Spark does. Empty {@code parts} mean the current namespace.
   */
  public CatalogAndIdentifier resolveNamespace(List<String> parts) {
    if (parts.isEmpty()) {
      return new CatalogAndIdentifier(getCurrentCatalog(), getCurrentNamespace());
    }
    return findCatalog(parts.get(0))
        .map(catalog -> new CatalogAndIdentifier(catalog, parts.subList(1, parts.size())))
        .orElseGet(() -> new CatalogAndIdentifier(getCurrentCatalog(), parts));
  }

  /** Resolves the name of a table or a view as Spark does. */
  public CatalogAndIdentifier resolveTable(List<String> parts) {
    CatalogAndIdentifier namespace = resolveNamespace(parts.subList(0, parts.size() - 1));
    String[] nameParts = namespace.parts().toArray(new String[namespace.parts().size() + 1]);
    nameParts[nameParts.length - 1] = parts.get(parts.size() - 1);
    return new CatalogAndIdentifier(namespace.catalog(), List.of(nameParts));
  }

  /**
   * As {@link #resolveTable}, with the catalog and schema of the view that is being analyzed, if
   * any.
   */
  public CatalogAndIdentifier resolveAnalyzedTable(List<String> parts) {
    List<String> viewScope =
        ScalaConverters.toJavaList(AnalysisContext.get().catalogAndNamespace());
    if (viewScope.isEmpty() || (parts.size() > 1 && findCatalog(parts.get(0)).isPresent())) {
      return resolveTable(parts);
    }
    return resolveTable(
        Stream.concat(
                viewScope.stream().limit(parts.size() == 1 ? viewScope.size() : 1), parts.stream())
            .toList());
  }

  /**
   * Removes a catalog from Spark's cache, which otherwise ignores later changes of its settings.
   */
  public void invalidateCatalog(String name) {
    updateLoadedCatalogs(loadedCatalogs ->
        List.copyOf(loadedCatalogs.keySet()).stream()
            .filter(name::equalsIgnoreCase)
            .forEach(loadedCatalogs::remove));
  }

  /** Makes {@code alias} resolve to the same catalog instance as {@code name}. */
  public void addCatalogAlias(String alias, String name) {
    findCatalog(name)
        .ifPresent(catalog ->
            updateLoadedCatalogs(loadedCatalogs -> loadedCatalogs.putIfAbsent(alias, catalog)));
  }

  @SuppressWarnings("unchecked")
  private void updateLoadedCatalogs(Consumer<Map<String, CatalogPlugin>> update) {
    synchronized (manager) {
      var loadedCatalogs =
          (scala.collection.mutable.Map<String, CatalogPlugin>) invokeMethod("catalogs");
      update.accept(CollectionConverters.asJava(loadedCatalogs));
    }
  }

  private Object invokeMethod(String name, String... arguments) {
    Class<?>[] parameterTypes = new Class<?>[arguments.length];
    Arrays.fill(parameterTypes, String.class);
    return ReflectiveAccess.access(
        manager.getClass(),
        () -> {
          Method method = getMethod(manager.getClass(), name, parameterTypes);
          method.setAccessible(true);
          return method.invoke(manager, (Object[]) arguments);
        });
  }

  private static Method getMethod(Class<?> type, String name, Class<?>[] parameterTypes)
      throws NoSuchMethodException {
    try {
      return type.getDeclaredMethod(name, parameterTypes);
    } catch (NoSuchMethodException e) {
      return type.getMethod(name, parameterTypes);
    }
  }
}
