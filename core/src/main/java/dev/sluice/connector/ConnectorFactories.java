package dev.sluice.connector;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.jdbc.DriverFork;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Collectors;

/**
 * Finds connector factories by name or by URL. They are loaded as services, so a new source needs
 * one package and one line in the services file.
 */
public final class ConnectorFactories {
  private static final List<ConnectorFactory> FACTORIES =
      ServiceLoader.load(ConnectorFactory.class, ConnectorFactory.class.getClassLoader()).stream()
          .map(ServiceLoader.Provider::get)
          .sorted(Comparator.comparing(ConnectorFactory::getName))
          .toList();

  private ConnectorFactories() {}

  public static ConnectorFactory getByName(String name) {
    return FACTORIES.stream()
        .filter(factory ->
            factory.getName().equalsIgnoreCase(name)
                || factory.getAliases().stream().anyMatch(name::equalsIgnoreCase))
        .findFirst()
        .orElseThrow(() ->
            new SluiceException(
                ErrorCondition.INVALID_OPTION,
                "Unknown connection type '" + name + "'. The types are " + formatNames() + "."));
  }

  public static Optional<ConnectorFactory> findByUrl(String url) {
    return FACTORIES.stream()
        .filter(factory -> factory.getUrlPrefixes().stream().anyMatch(url::startsWith))
        .findFirst();
  }

  static List<DriverFork> getDriverForks() {
    return FACTORIES.stream().flatMap(factory -> factory.getDriverFork().stream()).toList();
  }

  private static String formatNames() {
    return FACTORIES.stream().map(ConnectorFactory::getName).collect(Collectors.joining(", "));
  }
}
