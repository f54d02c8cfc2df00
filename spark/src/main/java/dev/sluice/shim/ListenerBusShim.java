package dev.sluice.shim;

import dev.sluice.interop.ScalaConverters;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkContext$;
import org.apache.spark.scheduler.AsyncEventQueue;
import org.apache.spark.scheduler.LiveListenerBus;
import org.apache.spark.scheduler.LiveListenerBus$;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerEvent;
import org.apache.spark.scheduler.SparkListenerInterface;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Option;
import scala.Tuple2;

/** Accesses the queues of Spark's listener bus. */
public final class ListenerBusShim {
  private static final Logger LOG = LoggerFactory.getLogger(ListenerBusShim.class);

  private ListenerBusShim() {}

  /**
   * Adds {@code listener} first. Spark's methods add a listener last, where it would receive each
   * event after the event is written.
   */
  public static synchronized void addListenerBeforeEventLog(SparkListenerInterface listener) {
    List<AsyncEventQueue> queues =
        ScalaConverters.toOptional(SparkContext$.MODULE$.getActive())
            .map(ListenerBusShim::getQueues)
            .orElse(List.of());
    for (AsyncEventQueue queue : queues) {
      if (queue.name().equals(LiveListenerBus$.MODULE$.EVENT_LOG_QUEUE())
          && !queue.listeners().contains(listener)) {
        queue
            .org$apache$spark$util$ListenerBus$$listenersPlusTimers()
            .add(0, new Tuple2<>(listener, Option.empty()));
      }
    }
  }

  /**
   * Calls {@code listener} on the thread that posts each event, before that thread continues.
   * Spark's own queues deliver an event later, on another thread, and drop it if they are full.
   */
  public static void addSynchronousListener(
      SparkContext context, String queueName, Consumer<SparkListenerEvent> listener) {
    LiveListenerBus bus = context.listenerBus();
    AsyncEventQueue queue =
        new AsyncEventQueue(queueName, context.conf(), bus.metrics(), bus) {
          @Override
          public void post(SparkListenerEvent event) {
            try {
              listener.accept(event);
            } catch (RuntimeException e) {
              LOG.warn("The listener {} failed.", queueName, e);
            }
          }
        };
    // The bus removes a queue that has no listener.
    queue.addListener(new SparkListener() {});
    queue.start(context);
    getQueues(context).add(queue);
  }

  @SuppressWarnings("unchecked")
  private static List<AsyncEventQueue> getQueues(SparkContext context) {
    return (List<AsyncEventQueue>)
        ReflectiveAccess.readField(
            ReflectiveAccess.getField(LiveListenerBus.class, "queues"), context.listenerBus());
  }
}
