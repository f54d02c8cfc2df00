package dev.sluice.cli;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Enforces the rules of docs/architecture.md. It is in this module because only this module's class
 * path has every package.
 */
class ArchitectureTest {
  private static final String ROOT_PACKAGE = "dev.sluice";

  /**
   * Each row lists the packages that a package may use. {@code a.*} stands for {@code a} and its
   * sub-packages. Every package may use {@code common.*}, except within {@code common}.
   */
  private static final String DEPENDENCY_TABLE =
      """
      common.error:
      common.io: common.error
      common.redact: common.error
      common.units:

      ir:
      domain: ir
      sql: ir
      sql.mapping: ir sql
      sql.function: ir sql sql.mapping
      cost: ir
      jdbc: jdbc.shim
      jdbc.shim:
      registry:
      connector: ir sql.* cost jdbc
      connector.write: jdbc
      connector.bigquery: ir sql.* jdbc connector
      connector.datacloud: ir sql.* jdbc connector
      connector.duckdb: ir sql.* connector cost
      connector.gaussdb: ir sql.* jdbc connector
      connector.generic: ir sql.* jdbc connector
      connector.hive: ir sql.* jdbc connector
      connector.mysql: ir sql.* jdbc connector cost connector.write
      connector.oracle: ir sql.* jdbc connector
      connector.postgresql: ir sql.* jdbc connector cost connector.write connector.postgresql.shim
      connector.postgresql.shim: jdbc
      connector.redshift: ir sql.* jdbc connector
      connector.snowflake: ir sql.* jdbc connector
      connector.sqlserver: ir sql.* jdbc connector
      connector.teradata: ir sql.* jdbc connector
      partition: ir sql cost jdbc connector
      health: domain
      sync: ir sql jdbc connector

      env: jdbc registry connector
      interop: ir env
      shim: env interop
      shim.delta: shim
      shim.hadoop: shim
      shim.jdbc:
      shim.mysql: shim.jdbc
      shim.postgresql: shim.jdbc
      shim.snowflake: jdbc env shim.jdbc
      conf: interop shim
      diagnostics: BASE
      scan: BASE CORE scan.lease scan.vector diagnostics
      scan.lease: BASE CORE scan diagnostics
      scan.vector: BASE CORE scan
      scan.reader.jdbc: BASE CORE scan scan.vector shim.jdbc
      scan.reader.mysql: BASE CORE scan scan.vector shim.jdbc connector.mysql shim.mysql
      scan.reader.postgresql: BASE CORE scan scan.vector shim.jdbc connector.postgresql shim.postgresql
      scan.reader.snowflake: BASE CORE scan scan.lease scan.vector scan.reader.jdbc connector.snowflake shim.snowflake diagnostics
      dynamicfilter: BASE ir domain
      decimal: BASE
      suggestion: BASE
      files: BASE
      federation.catalog: BASE CORE scan suggestion
      federation.jdbctable: BASE CORE scan federation.catalog
      federation.jdbctable.mysql: BASE jdbc federation.jdbctable connector.mysql
      federation.validate: BASE CORE scan federation.catalog
      federation.write: BASE CORE connector.write scan.lease federation.jdbctable diagnostics
      federation.write.mysql: connector.write federation.write connector.mysql
      federation.write.postgresql: connector.write federation.write connector.postgresql
      pushdown.translate: BASE CORE scan federation.catalog
      pushdown: BASE CORE scan dynamicfilter pushdown.translate diagnostics
      vectorized: BASE CORE
      vectorized.arrow: BASE ir vectorized
      vectorized.cache: BASE vectorized
      vectorized.duckdb: BASE sql vectorized vectorized.arrow vectorized.cache
      vectorized.plan: BASE CORE connector.duckdb scan dynamicfilter pushdown pushdown.translate delta vectorized vectorized.pruning
      vectorized.exec: BASE ir domain sql connector.duckdb scan dynamicfilter pushdown vectorized vectorized.arrow vectorized.plan vectorized.pruning
      vectorized.pruning: BASE ir domain cost sql connector.duckdb dynamicfilter vectorized
      delta: interop
      delta.write: BASE delta
      delta.stats: BASE ir domain dynamicfilter
      delta.skipping: BASE ir domain health dynamicfilter delta.stats
      delta.vectorized: BASE ir domain sql connector.duckdb delta delta.stats delta.skipping vectorized
      delta.rows: BASE delta.stats
      delta.dml: BASE shim.delta dynamicfilter delta delta.stats delta.skipping delta.rows delta.write vectorized.plan vectorized.exec delta delta.write
      delta.maintenance: BASE domain health delta.stats delta.skipping
      delta.sync: BASE CORE health sync scan scan.lease federation.catalog delta.stats delta.skipping delta.rows delta.maintenance lakehouse lakehouse.storage tablepair
      lakehouse.storage: BASE shim.delta shim.hadoop registry delta.stats delta.write
      lakehouse: BASE registry delta federation.jdbctable lakehouse.storage suggestion
      lakehouse.view: BASE lakehouse
      lakehouse.command: BASE delta.maintenance federation.catalog federation.jdbctable lakehouse lakehouse.view
      catalog: BASE CORE delta federation.catalog lakehouse lakehouse.storage
      tablepair: BASE connector health delta federation.catalog lakehouse catalog
      diff: BASE ir connector federation.catalog tablepair
      procedure: BASE health delta delta.sync delta.maintenance federation.catalog lakehouse catalog tablepair diff diagnostics
      diagnostics.explain: BASE diagnostics scan scan.lease pushdown delta vectorized vectorized.plan vectorized.exec
      parser: BASE registry delta federation.catalog federation.jdbctable lakehouse.command catalog procedure diagnostics diagnostics.explain
      ROOT: BASE scan.vector dynamicfilter decimal federation.* pushdown delta.* vectorized.* lakehouse.* suggestion files catalog parser diagnostics

      servers:
      cli.output:
      cli.health: cli.output
      cli.script: cli.output
      cli.session: servers
      cli.shell: cli.output cli.script cli.session
      cli.server: cli.output cli.script cli.session
      cli.command: servers cli.health cli.output cli.script cli.server cli.session cli.shell
      cli: cli.command cli.output
      """;

  private static final Map<String, String> PACKAGE_GROUPS =
      Map.of(
          "BASE", "env interop shim conf",
          "CORE", "ir domain sql.* cost jdbc registry connector partition");

  private static final Map<String, List<String>> ALLOWED_DEPENDENCIES =
      DEPENDENCY_TABLE
          .lines()
          .filter(row -> !row.isBlank())
          .map(row -> row.split(":", -1))
          .collect(toMap(cells -> cells[0], cells -> expandGroups(cells[1])));

  private static final JavaClasses CLASSES =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .withImportOption(location -> !location.contains("/dev/sluice/shaded/"))
          .importPackages(ROOT_PACKAGE);

  private static final Set<String> REFLECTIVE_TYPES =
      Set.of(
          "java.lang.StackWalker",
          "java.lang.invoke.MethodHandle",
          "java.lang.invoke.MethodHandles$Lookup");

  private static final Pattern REFLECTIVE_METHOD =
      Pattern.compile(
          "java\\.lang\\.(Class\\.(forName|get(Declared)?(Method|Field|Constructor)s?)|ClassLoader\\.loadClass|Thread\\.getStackTrace)\\(.*");

  @Test
  void hasOneRowForEveryPackage() {
    assertThat(CLASSES.stream().map(ArchitectureTest::getRowName).distinct())
        .containsExactlyInAnyOrderElementsOf(ALLOWED_DEPENDENCIES.keySet());
  }

  @Test
  void packagesUseOnlyAllowedPackages() {
    assertThat(
            CLASSES.stream()
                .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                .filter(dependency -> !isAllowed(dependency))
                .map(dependency ->
                    dependency.getOriginClass().getName()
                        + " -> "
                        + dependency.getTargetClass().getName())
                .distinct())
        .isEmpty();
  }

  @Test
  void commonAndCoreDoNotLinkToSpark() {
    noClasses()
        .that()
        .resideInAnyPackage(
            Stream.of(
                    "common",
                    "ir",
                    "domain",
                    "sql",
                    "cost",
                    "jdbc",
                    "registry",
                    "connector",
                    "partition",
                    "sync",
                    "health")
                .map(name -> ROOT_PACKAGE + "." + name + "..")
                .toArray(String[]::new))
        // An error must implement SparkThrowable wherever it is thrown.
        .and()
        .doNotHaveSimpleName("SluiceException")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.apache.spark..", "scala..")
        .check(CLASSES);
  }

  @Test
  void onlyDeltaAndLakehousePackagesLinkToDelta() {
    noClasses()
        .that()
        .resideOutsideOfPackages(
            "dev.sluice.delta..", "dev.sluice.lakehouse..", "dev.sluice.shim.delta")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.delta..", "org.apache.spark.sql.delta..")
        .check(CLASSES);
  }

  @Test
  void onlyTestServersLinkToJdbcDrivers() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.sluice.servers..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.postgresql..", "org.mariadb..", "com.mysql..")
        .check(CLASSES);
  }

  /** Sluice must load without the native engine's two libraries. */
  @Test
  void onlyEnginePackageLinksToNativeLibraries() {
    noClasses()
        .that()
        .resideOutsideOfPackage("dev.sluice.vectorized.duckdb")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("org.duckdb..", "org.apache.arrow.c..")
        .check(CLASSES);
  }

  /** Checks the names of types and members. The dependency table covers references to them. */
  @ParameterizedTest
  @CsvSource({
    "bigquery, big_?query",
    "datacloud, data_?cloud|salesforce",
    "duckdb, duck_?db",
    "gaussdb, gauss",
    // Spark's own terms, such as the Hive table format, do not name the source.
    "hive, (?<!arc)hive(?!_?format)|databricks",
    "mysql, my_?sql|maria",
    "oracle, oracle",
    "postgresql, postgre|pg_?jdbc|pg_?bouncer",
    "redshift, redshift",
    "snowflake, snowflake",
    "sqlserver, sql_?server|synapse",
    "teradata, teradata"
  })
  void vendorNameAppearsOnlyInVendorPackages(String vendorPackage, String vendorRegex) {
    Pattern vendorName = Pattern.compile(vendorRegex, Pattern.CASE_INSENSITIVE);
    assertThat(
            CLASSES.stream()
                .filter(type -> !isInPackage(type, vendorPackage) && !isInPackage(type, "servers"))
                .flatMap(type ->
                    Stream.concat(
                        Stream.of(type.getName()),
                        type.getMembers().stream()
                            .map(member -> type.getName() + "#" + member.getName())))
                .filter(vendorName.asPredicate()))
        .isEmpty();
  }

  @Test
  void onlyShimPackagesUseReflection() {
    List<JavaAccess<?>> reflectiveAccesses =
        CLASSES.stream()
            .flatMap(type -> type.getAccessesFromSelf().stream())
            .filter(ArchitectureTest::isReflective)
            .toList();

    assertThat(reflectiveAccesses).isNotEmpty();
    assertThat(reflectiveAccesses)
        .filteredOn(access -> !isInPackage(access.getOriginOwner(), "shim"))
        .extracting(JavaAccess::getDescription)
        .isEmpty();
  }

  private static boolean isReflective(JavaAccess<?> access) {
    JavaClass owner = access.getTargetOwner();
    return owner.getPackageName().equals("java.lang.reflect")
        || owner.getPackageName().equals("org.apache.commons.lang3.reflect")
        || REFLECTIVE_TYPES.contains(owner.getName())
        || REFLECTIVE_METHOD.matcher(access.getTarget().getFullName()).matches();
  }

  private static boolean isAllowed(Dependency dependency) {
    String targetPackage = dependency.getTargetClass().getPackageName();
    if (!targetPackage.startsWith(ROOT_PACKAGE) || targetPackage.contains(".shaded.")) {
      return true;
    }
    String origin = getRowName(dependency.getOriginClass());
    String target = getRowName(dependency.getTargetClass());
    return origin.equals(target)
        || (target.startsWith("common.") && !origin.startsWith("common."))
        || ALLOWED_DEPENDENCIES.getOrDefault(origin, List.of()).stream()
            .anyMatch(allowed ->
                allowed.endsWith(".*")
                    ? (target + ".").startsWith(allowed.replace("*", ""))
                    : target.equals(allowed));
  }

  private static boolean isInPackage(JavaClass type, String packageSegment) {
    return List.of(type.getPackageName().split("\\.")).contains(packageSegment);
  }

  private static String getRowName(JavaClass type) {
    String packageName = type.getPackageName();
    return packageName.equals(ROOT_PACKAGE)
        ? "ROOT"
        : packageName.substring(ROOT_PACKAGE.length() + 1);
  }

  private static List<String> expandGroups(String cell) {
    return Stream.of(cell.strip().split(" "))
        .flatMap(name -> Stream.of(PACKAGE_GROUPS.getOrDefault(name, name).split(" ")))
        .toList();
  }
}
