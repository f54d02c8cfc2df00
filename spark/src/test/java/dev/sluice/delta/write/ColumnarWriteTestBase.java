package dev.sluice.delta.write;

import dev.sluice.conf.SluiceConf;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.testing.SparkSessionTestBase;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;

abstract class ColumnarWriteTestBase extends SparkSessionTestBase {
  final void setColumnarWrite(boolean isEnabled) {
    spark.conf().set(SluiceConf.COLUMNAR_WRITE_ENABLED.key(), isEnabled);
  }

  /** Runs {@code action}, and returns the number of files that the columnar writer created. */
  final long countColumnarFiles(Runnable action) {
    AtomicLong fileCount = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd event) {
            ScalaConverters.toJavaList(event.taskInfo().accumulables()).stream()
                .filter(metric -> metric.name().contains(ColumnarWriterFactory.FILE_COUNT_METRIC))
                .forEach(metric -> fileCount.addAndGet((Long) metric.update().get()));
          }
        };
    waitForListeners();
    spark.sparkContext().addSparkListener(listener);
    try {
      action.run();
      waitForListeners();
      return fileCount.get();
    } finally {
      spark.sparkContext().removeSparkListener(listener);
    }
  }

  private void waitForListeners() {
    SneakyThrows.call(() -> {
      spark.sparkContext().listenerBus().waitUntilEmpty();
      return null;
    });
  }
}
