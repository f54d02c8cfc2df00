package dev.sluice.shim;

import dev.sluice.interop.ScalaConverters;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Statistics;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.execution.LogicalRDD;
import org.apache.spark.sql.execution.LogicalRDD$;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import scala.Option;
import scala.Product;
import scala.math.BigInt;

/** Operations on plan nodes whose signatures or fields differ between Spark versions. */
public final class CatalystShim {
  private CatalystShim() {}

  /** Returns a relation over the RDD of {@code query}, with the statistics of {@code query}. */
  public static LogicalPlan toRddRelation(Dataset<?> query) {
    Method factory =
        Stream.of(LogicalRDD$.class.getMethods())
            .filter(method -> method.getName().equals("fromDataset"))
            .findFirst()
            .orElseThrow();
    // The flags are isStreaming and, since Spark 4.3, fromCheckpoint.
    Object[] arguments = {query.queryExecution().toRdd(), query, false, false};
    return (LogicalPlan)
        ReflectiveAccess.invoke(
            factory, LogicalRDD$.MODULE$, Arrays.copyOf(arguments, factory.getParameterCount()));
  }

  /** Returns a relation over {@code rows}, whose size is known. */
  public static LogicalPlan createRddRelation(
      SparkSession session,
      List<Attribute> output,
      RDD<InternalRow> rows,
      long rowCount,
      long sizeInBytes) {
    Statistics statistics =
        CaseClassCopier.create(
            Statistics.class,
            Map.of(
                "sizeInBytes", BigInt.apply(Math.max(1, sizeInBytes)),
                "rowCount", Option.apply(BigInt.apply(rowCount))));
    return CaseClassCopier.create(
        LogicalRDD.class,
        Map.of(
            "output",
            ScalaConverters.toScalaSeq(output),
            "rdd",
            rows,
            "session",
            session,
            "originStats",
            Option.apply(statistics),
            "originConstraints",
            Option.empty(),
            "fromCheckpoint",
            false));
  }

  /**
   * Changes the message of {@code error} itself. A copy would lose the subclass that callers catch.
   */
  public static void replaceMessage(AnalysisException error, String message) {
    ReflectiveAccess.writeField(
        ReflectiveAccess.getField(AnalysisException.class, "message"), error, message);
  }

  /** Returns the exchange that Spark would insert to satisfy {@code partitioning}. */
  public static SparkPlan createShuffleExchange(SparkPlan child, Partitioning partitioning) {
    return CaseClassCopier.create(
        ShuffleExchangeExec.class, Map.of("outputPartitioning", partitioning, "child", child));
  }

  /**
   * Returns the seed of a sample that the user did not seed. Spark 4.1 stores a random seed in the
   * node. Later versions store none, so one is generated.
   */
  public static long getRandomSeed(Sample sample) {
    return CaseClassCopier.<Object>getField(sample, "seed") instanceof Long seed
        ? seed
        : ThreadLocalRandom.current().nextInt(Integer.MAX_VALUE);
  }

  /**
   * Applies {@code rewrite} to every plan in a parsed statement, including the plans that are not
   * children: CTEs, subqueries, and the statement of an EXPLAIN.
   */
  public static LogicalPlan transformAllPlans(
      LogicalPlan plan, UnaryOperator<LogicalPlan> rewrite) {
    return (LogicalPlan) transformValue(plan, rewrite);
  }

  @SuppressWarnings("ReferenceEquality")
  private static Object transformValue(Object value, UnaryOperator<LogicalPlan> rewrite) {
    List<Object> elements = getElements(value);
    List<Object> newElements =
        elements.stream().map(element -> transformValue(element, rewrite)).toList();
    Object result = value;
    if (IntStream.range(0, elements.size())
        .anyMatch(index -> elements.get(index) != newElements.get(index))) {
      if (value instanceof TreeNode<?> node) {
        result = node.makeCopy(newElements.toArray());
      } else if (value instanceof scala.collection.Seq) {
        result = ScalaConverters.toScalaSeq(newElements);
      } else {
        result = CaseClassCopier.copy((Product) value, newElements.toArray());
      }
    }
    return result instanceof LogicalPlan plan ? rewrite.apply(plan) : result;
  }

  private static List<Object> getElements(Object value) {
    List<Object> elements = new ArrayList<>();
    if (value instanceof scala.collection.Seq<?> sequence) {
      sequence.foreach(elements::add);
    } else if (value instanceof TreeNode
        || value instanceof Option
        || (value instanceof Product && value.getClass().getName().startsWith("scala.Tuple"))) {
      ((Product) value).productIterator().foreach(elements::add);
    }
    return elements;
  }
}
