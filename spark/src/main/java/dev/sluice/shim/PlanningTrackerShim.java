package dev.sluice.shim;

import dev.sluice.interop.ScalaConverters;
import java.lang.reflect.Field;
import java.util.Optional;
import org.apache.spark.sql.catalyst.QueryPlanningTracker;
import org.apache.spark.sql.catalyst.QueryPlanningTrackerCallback;
import scala.Option;

/** Accesses a tracker's callback, which Spark accepts only as a constructor argument. */
public final class PlanningTrackerShim {
  private static final Field CALLBACK =
      ReflectiveAccess.getField(QueryPlanningTracker.class, "trackerCallback");

  private PlanningTrackerShim() {}

  public static Optional<QueryPlanningTrackerCallback> findCallback(QueryPlanningTracker tracker) {
    return ScalaConverters.toOptional((Option<?>) ReflectiveAccess.readField(CALLBACK, tracker))
        .map(QueryPlanningTrackerCallback.class::cast);
  }

  public static void setCallback(
      QueryPlanningTracker tracker, QueryPlanningTrackerCallback callback) {
    ReflectiveAccess.writeField(CALLBACK, tracker, Option.apply(callback));
  }
}
