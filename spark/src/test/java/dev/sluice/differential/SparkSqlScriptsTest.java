package dev.sluice.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.differential.QueryComparison.Outcome;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/**
 * The queries of Spark's own {@code sql-tests} return the same results with the native engine on
 * and off. The profile {@code sql-tests} provides the jar, which must stay off the class path
 * because it registers mock data sources. The regular expression {@code sluice.scripts} selects
 * scripts by their relative path.
 */
@EnabledIfSystemProperty(named = "sluice.sqlTestsJar", matches = ".+")
class SparkSqlScriptsTest {
  private static final String SCRIPT_DIRECTORY = "sql-tests/inputs/";
  private static final Pattern IMPORT_DIRECTIVE = Pattern.compile("(?m)^--IMPORT +(\\S+)");
  private static final Pattern SET_DIRECTIVE = Pattern.compile("(?m)^--SET +(.+)");

  /** These scripts call Python functions, or consist of procedural blocks. */
  private static final Pattern EXCLUDED_SCRIPTS = Pattern.compile("(udaf|udtf|scripting)/.*");

  private final ComparisonReport report = new ComparisonReport("sql-tests");
  private final DeltaCopies copies = new DeltaCopies();

  @Test
  void nativeResultsMatchSpark() throws IOException {
    Map<String, String> scripts = readFiles(SCRIPT_DIRECTORY, ".sql");
    Pattern selection = Pattern.compile(System.getProperty("sluice.scripts", ".*"));
    ScriptFixtures fixtures =
        new ScriptFixtures(readFiles(ScriptFixtures.DATA_DIRECTORY, ".data"), copies);
    try (ExecutorService executor =
        Executors.newFixedThreadPool(Integer.getInteger("sluice.threads", 2))) {
      for (String name : scripts.keySet()) {
        if (selection.matcher(name).matches() && !EXCLUDED_SCRIPTS.matcher(name).matches()) {
          executor.execute(() -> runScript(name, expandImports(name, scripts), fixtures));
        }
      }
    }
    report.assertNoDifferences();
    assertThat(report.getCount(Outcome.FULLY_PUSHED)).isPositive();
  }

  private void runScript(String name, String script, ScriptFixtures fixtures) {
    Map<Outcome, Integer> outcomeCounts = new TreeMap<>();
    try {
      ScriptSession session = new ScriptSession(name, copies);
      session.createFixtures(script, fixtures);
      SET_DIRECTIVE
          .matcher(script)
          .results()
          .flatMap(directive -> Stream.of(directive.group(1).split(",")))
          .forEach(setting -> session.runStatement("SET " + setting.strip()));
      for (String statement : splitStatements(script)) {
        session
            .runStatement(statement)
            .ifPresent(comparison -> {
              report.addComparison(name, comparison.withContext(statement));
              outcomeCounts.merge(comparison.outcome(), 1, Integer::sum);
            });
      }
      System.out.println("Finished " + name + ": " + outcomeCounts);
    } catch (Exception | VirtualMachineError e) {
      e.printStackTrace(System.out);
      report.addDifference(name + " failed: " + e);
    }
  }

  /** A statement ends with a semicolon at the end of a line, or before a comment. */
  private static List<String> splitStatements(String script) {
    return Stream.of(script.replaceAll("(?m)^\\s*--.*$", "").split("(?m);\\h*(--.*)?$"))
        .map(String::strip)
        .toList();
  }

  private static String expandImports(String name, Map<String, String> scripts) {
    return IMPORT_DIRECTIVE
        .matcher(scripts.get(name))
        .replaceAll(
            directive -> Matcher.quoteReplacement(expandImports(directive.group(1), scripts)));
  }

  /** Returns the text of the jar's files, by their path relative to {@code directory}. */
  private static Map<String, String> readFiles(String directory, String extension)
      throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (ZipFile jar = new ZipFile(System.getProperty("sluice.sqlTestsJar"))) {
      for (ZipEntry entry : Collections.list(jar.entries())) {
        if (entry.getName().startsWith(directory) && entry.getName().endsWith(extension)) {
          files.put(
              entry.getName().substring(directory.length()),
              new String(jar.getInputStream(entry).readAllBytes(), UTF_8));
        }
      }
    }
    return files;
  }
}
