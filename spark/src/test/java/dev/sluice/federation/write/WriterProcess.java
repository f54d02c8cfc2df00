package dev.sluice.federation.write;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.TaskCompletionListener;

/** A Spark application that retries tasks, and overwrites several tables at once. */
final class WriterProcess {
  static final int ROW_COUNT = 4000;

  /** A query that produces more than one chunk for each partition. */
  static final String QUERY =
      "SELECT id, concat('row', id, repeat('x', 190)) AS name FROM range(0, "
          + ROW_COUNT
          + ", 1, 2)";

  private WriterProcess() {}

  /** Fails attempt 0 before its last row, and attempt 1 after it has written all rows. */
  private static long failTwice(long id) {
    TaskContext task = TaskContext.get();
    if (id == ROW_COUNT - 1 && task.attemptNumber() == 0) {
      throw new IllegalStateException("Injected failure of attempt 0");
    }
    if (id == ROW_COUNT - 1 && task.attemptNumber() == 1) {
      task.addTaskCompletionListener(
          (TaskCompletionListener)
              context -> {
                throw new IllegalStateException("Injected failure of attempt 1");
              });
    }
    return task.attemptNumber();
  }

  /** Appends with Spark's writer, which must fail after the attempt that commits. */
  private static void appendDataFrame(SparkSession spark, String optionList) {
    DataFrameWriter<Row> writer =
        spark.sql("SELECT id, name, fail_twice(id) AS attempt FROM (" + QUERY + ")").write();
    Pattern.compile("(\\w+) '([^']*)'")
        .matcher(optionList)
        .results()
        .forEach(option -> writer.option(option.group(1), option.group(2)));
    writer.format("jdbc").mode("append").option("dbtable", "appended").option("numPartitions", 1);
    assertThatThrownBy(writer::save).hasMessageContaining("SLUICE_WRITE_OUTCOME_UNKNOWN");
  }

  /** Each argument is the option list of one table. The first gets an append, with retries. */
  public static void main(String[] arguments) throws IOException {
    try {
      SparkSession spark =
          SparkSession.builder()
              // Each stalled write occupies a task slot.
              .master("local[24,3]")
              .config("spark.sql.extensions", "dev.sluice.SluiceExtensions")
              .config("spark.log.level", "OFF")
              .config("spark.io.encryption.enabled", true)
              .config("spark.ui.enabled", false)
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.driver.bindAddress", "127.0.0.1")
              .config(
                  "spark.local.dir",
                  Path.of("").toAbsolutePath().resolve("target/writer-process").toString())
              .config("spark.sluice.home", "target/no-home")
              .getOrCreate();
      spark
          .udf()
          .register("fail_twice", (UDF1<Long, Long>) WriterProcess::failTwice, DataTypes.LongType);
      for (int i = 0; i < arguments.length; i++) {
        spark.sql("CREATE TEMP VIEW t" + i + " USING jdbc OPTIONS (" + arguments[i] + ")");
      }
      spark.sql("INSERT INTO t0 SELECT id, name, fail_twice(id) FROM (" + QUERY + ")");
      appendDataFrame(spark, arguments[0]);
      for (int i = 1; i < arguments.length; i++) {
        String overwrite = "INSERT OVERWRITE t" + i + " " + QUERY;
        new Thread(() -> spark.sql(overwrite)).start();
      }
      System.in.readAllBytes();
    } catch (Exception | AssertionError e) {
      e.printStackTrace();
    } finally {
      Runtime.getRuntime().halt(1);
    }
  }
}
