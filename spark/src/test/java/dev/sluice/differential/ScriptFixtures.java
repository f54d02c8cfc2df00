package dev.sluice.differential;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.api.java.UDF2;
import org.apache.spark.sql.catalyst.analysis.UnresolvedFunction$;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/** The tables and functions that Spark's test scripts use without defining them. */
final class ScriptFixtures {
  static final String DATA_DIRECTORY = "test-data/postgresql/";

  private static final String BENCHMARK_SCHEMA =
      "unique1 unique2 two four ten twenty hundred thousand twothousand fivethous tenthous odd even "
              .replace(" ", " INT, ")
          + "stringu1 STRING, stringu2 STRING, string4 STRING";

  private final Map<String, String> dataFiles;
  private final DeltaCopies copies;

  /** {@code dataFiles} has the text of each file in {@link #DATA_DIRECTORY}, by its name. */
  ScriptFixtures(Map<String, String> dataFiles, DeltaCopies copies) {
    this.dataFiles = dataFiles;
    this.copies = copies;
  }

  /** Creates the Delta tables whose names are among {@code words}, and returns those names. */
  Set<String> createTables(SparkSession session, Set<String> words) {
    Map<String, Supplier<Dataset<Row>>> tables =
        Map.of(
            "testdata",
            () -> session.sql("SELECT int(id) key, string(id) value FROM range(1, 101)"),
            "arraydata",
            () -> session.sql("SELECT array(id) arraycol, array(array(id)) nested FROM range(3)"),
            "mapdata",
            () -> session.sql("SELECT map(id, string(id)) mapcol FROM range(3)"),
            "aggtest",
            () -> readDataFile(session, "agg.data", "a INT, b FLOAT"),
            "onek",
            () -> readDataFile(session, "onek.data", BENCHMARK_SCHEMA),
            "tenk1",
            () -> readDataFile(session, "tenk.data", BENCHMARK_SCHEMA));
    Set<String> names =
        tables.keySet().stream().filter(words::contains).collect(Collectors.toSet());
    for (String name : names) {
      session.sql(
          "CREATE TABLE %s USING delta LOCATION '%s'"
              .formatted(name, copies.writeIfAbsent(name, tables.get(name))));
    }
    return names;
  }

  private Dataset<Row> readDataFile(SparkSession session, String fileName, String schema) {
    return session
        .read()
        .schema(schema)
        .option("sep", "\t")
        .csv(session.createDataset(dataFiles.get(fileName).lines().toList(), Encoders.STRING()));
  }

  /** The function {@code udf} returns its argument of any type, through a UDF of strings. */
  static void registerFunctions(SparkSession session) {
    UDF2<Boolean, Boolean, Boolean> isEqual = Objects::equals;
    UDF2<Boolean, Boolean, Boolean> isUnequal = (left, right) -> !Objects.equals(left, right);
    session.udf().register("booleq", isEqual, DataTypes.BooleanType);
    session.udf().register("boolne", isUnequal, DataTypes.BooleanType);
    session.udf().register("vol", (UDF1<String, String>) text -> text, DataTypes.StringType);
    session
        .sessionState()
        .functionRegistry()
        .createOrReplaceTempFunction(
            "udf", arguments -> createUdfCall(arguments.head()), "java_udf");
  }

  private static Expression createUdfCall(Expression argument) {
    List<Expression> arguments = List.of(new Cast(argument, DataTypes.StringType, Option.empty()));
    return new Cast(
        UnresolvedFunction$.MODULE$.apply("vol", ScalaConverters.toScalaSeq(arguments), false),
        argument.dataType(),
        Option.empty());
  }
}
