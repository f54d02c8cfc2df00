package dev.sluice.delta.sync;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.testing.SparkSessionTestBase;
import java.util.List;
import org.apache.spark.SparkConf;
import org.apache.spark.serializer.JavaSerializer;
import org.apache.spark.serializer.KryoSerializer;
import org.apache.spark.serializer.Serializer;
import org.apache.spark.serializer.SerializerInstance;
import org.junit.jupiter.api.Test;
import scala.reflect.ClassTag;

class ChangeSummaryTest extends SparkSessionTestBase {
  /** A task's result is serialized by {@code spark.serializer}. */
  @Test
  void isSerializableWithJavaAndKryo() {
    String query =
        "SELECT %d, id %% 2, id * 1000000000 FROM range(0, 10, 1, 3)"
            .formatted(RowKind.DELETED.getCode());
    ChangeSummary summary =
        ChangeSummary.summarizeChanges(spark.sql(query).queryExecution().toRdd().toJavaRDD(), 0);
    ClassTag<ChangeSummary> classTag = ClassTag.apply(ChangeSummary.class);

    for (Serializer serializer :
        List.of(new JavaSerializer(new SparkConf()), new KryoSerializer(new SparkConf()))) {
      SerializerInstance instance = serializer.newInstance();
      ChangeSummary copy = instance.deserialize(instance.serialize(summary, classTag), classTag);

      assertThat(copy.countRows(RowKind.DELETED)).isEqualTo(10);
      assertThat(copy.getRemovedRows().getFileIds()).containsExactly(0L, 1L);
      assertThat(copy.getRemovedRows().countRows()).isEqualTo(10);
    }
  }
}
