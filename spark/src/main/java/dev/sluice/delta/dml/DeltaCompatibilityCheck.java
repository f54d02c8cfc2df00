package dev.sluice.delta.dml;

import dev.sluice.delta.DeltaSupport;
import dev.sluice.shim.Overrides;
import dev.sluice.shim.delta.DelegatingTransactionObserver;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Checks once that the Delta on the class path has the internals that this package overrides. */
final class DeltaCompatibilityCheck {
  private static final Logger LOG = LoggerFactory.getLogger(DeltaCompatibilityCheck.class);
  private static final boolean IS_COMPATIBLE = checkCompatibility();

  private DeltaCompatibilityCheck() {}

  static boolean isCompatible() {
    return IS_COMPATIBLE;
  }

  private static boolean checkCompatibility() {
    Optional<String> incompatibility;
    try {
      String version = io.delta.package$.MODULE$.VERSION();
      incompatibility =
          DeltaSupport.isSupportedVersion()
              ? Overrides.findMissingHook(ReadSetTransaction.class)
                  .or(DelegatingTransactionObserver::findIncompatibility)
              : Optional.of("its version is " + version + ", not 4.4.x or 4.5.x");
    } catch (LinkageError e) {
      incompatibility = Optional.of(e.toString());
    }
    incompatibility.ifPresent(reason ->
        LOG.warn(
            "Sluice's file pruning, subqueries and retries are disabled for MERGE, UPDATE and DELETE, because this Delta Lake is incompatible: {}.",
            reason));
    return incompatibility.isEmpty();
  }
}
