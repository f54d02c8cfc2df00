package dev.sluice.cli.session;

import dev.sluice.common.io.SluiceHome;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Merges the user's settings: the home's {@code spark-defaults.conf}, then the properties file,
 * then the command line. It does not load Spark, because bin/sluice also runs it before the
 * launcher.
 */
public final class LauncherSettings {
  static final String HOME = "spark.sluice.home";
  public static final String MASTER = "spark.master";
  static final String EXTENSIONS = "spark.sql.extensions";
  static final List<String> REQUIRED_EXTENSIONS =
      List.of("io.delta.sql.DeltaSparkSessionExtension", "dev.sluice.SluiceExtensions");

  private static final String DRIVER_MEMORY = "spark.driver.memory";
  private static final String DEFAULTS_FILE = "spark-defaults.conf";

  /** The settings that bin/sluice applies to the JVM, in the order in which it reads them. */
  private static final List<String> JVM_SETTINGS = List.of(HOME, MASTER, DRIVER_MEMORY);

  /** Settings that only spark-submit applies, each with the launcher's alternative. */
  private static final Map<String, String> UNSUPPORTED_SETTINGS =
      Map.of(
          "spark.driver.extraJavaOptions", "Set SLUICE_JAVA_OPTS instead.",
          "spark.driver.extraClassPath", "Put the jars in the home's drivers directory instead.",
          "spark.jars.packages", "Put the jars in the home's drivers directory instead.");

  private LauncherSettings() {}

  /**
   * Prints the value of each of {@link #JVM_SETTINGS} on a line, for bin/sluice.
   *
   * @param arguments the properties file and the command line's home; each is empty if not provided
   */
  public static void main(String[] arguments) {
    Map<String, String> settings =
        merge(
            arguments[0].isEmpty() ? null : Path.of(arguments[0]),
            Map.of(HOME, arguments[1]),
            warning -> {});
    JVM_SETTINGS.forEach(name -> System.out.println(settings.getOrDefault(name, "")));
  }

  public static Map<String, String> merge(
      @Nullable Path propertiesFile, Map<String, String> commandLine, Consumer<String> warnings) {
    Map<String, String> properties =
        propertiesFile == null ? Map.of() : readFile(propertiesFile, warnings);
    Path home =
        resolveHome(commandLine.getOrDefault(HOME, "").isBlank() ? properties : commandLine);
    Path defaultsFile = home.resolve(DEFAULTS_FILE);
    Map<String, String> settings = new HashMap<>();
    if (Files.exists(defaultsFile, LinkOption.NOFOLLOW_LINKS)) {
      settings.putAll(readFile(defaultsFile, warnings));
      if (settings.containsKey(HOME) && !resolveHome(settings).equals(home)) {
        throw new InputFileException(
            defaultsFile.toString(),
            "it is in the home, and cannot set "
                + HOME
                + " to another directory. Set SLUICE_HOME instead.");
      }
    }
    settings.putAll(properties);
    // A file that is shared with a Spark installation names only that installation's extensions.
    settings.computeIfPresent(
        EXTENSIONS,
        (name, classes) ->
            Stream.concat(
                    REQUIRED_EXTENSIONS.stream(), Stream.of(classes.split(",")).map(String::strip))
                .filter(className -> !className.isEmpty())
                .distinct()
                .collect(Collectors.joining(",")));
    settings.putAll(commandLine);
    settings.put(HOME, home.toString());
    UNSUPPORTED_SETTINGS.forEach((name, alternative) -> {
      if (settings.containsKey(name)) {
        warnings.accept(name + " has no effect in the launcher. " + alternative);
      }
    });
    return settings;
  }

  public static Path resolveHome(Map<String, String> settings) {
    return SluiceHome.of(settings.getOrDefault(HOME, "")).root();
  }

  private static Map<String, String> readFile(Path file, Consumer<String> warnings) {
    Map<String, String> settings = PropertiesFile.readSettings(file, warnings);
    // A pipe can be read only once, so bin/sluice does not read it.
    if (!Files.isRegularFile(file) && JVM_SETTINGS.stream().anyMatch(settings::containsKey)) {
      throw new InputFileException(
          file.toString(),
          "it is a pipe, which cannot set any of "
              + String.join(", ", JVM_SETTINGS)
              + ". Pass those with --conf.");
    }
    return settings;
  }
}
