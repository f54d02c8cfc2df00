package dev.sluice.delta.sync.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.sluice.testing.CommitBarrier;
import dev.sluice.testing.FileChanges;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Kills or suspends a sync of one table at a seeded step. A step is a sequence of operations on the
 * local file system that have the same callers in Sluice, on the thread that calls the procedure.
 */
final class SyncSteps {
  private static final ScopedValue<SyncSteps> CURRENT = ScopedValue.newInstance();

  /** A suspended sync may hold a lock that the concurrent action needs, so it then resumes. */
  private static final int SUSPENSION_TIMEOUT_SECONDS = 20;

  /** Not an exception, so that no handler of the sync removes its files. */
  private static final class KillError extends Error {
    private static final long serialVersionUID = 1L;
  }

  private final int firstStepIndex;
  private final Consumer<List<String>> hook;
  private List<String> previousCallers = List.of();
  private int stepIndex = -1;

  /** From {@code firstStepIndex} on, {@code hook} receives the stack of each file operation. */
  private SyncSteps(int firstStepIndex, Consumer<List<String>> hook) {
    this.firstStepIndex = firstStepIndex;
    this.hook = hook;
  }

  /** Runs {@code action}, in which any thread may call the other methods. */
  static void runWithObserver(Runnable action) {
    FileChanges.runWithObserver(
        () -> {
          if (CURRENT.isBound()) {
            CURRENT.get().observeOperation();
          }
        },
        action);
  }

  private void observeOperation() {
    List<String> stack =
        StackWalker.getInstance()
            .walk(frames ->
                frames
                    .map(frame -> frame.getClassName() + "@" + frame.getByteCodeIndex())
                    .toList());
    List<String> callers =
        stack.stream()
            .filter(frame ->
                frame.startsWith("dev.sluice.") && !frame.startsWith("dev.sluice.testing."))
            .toList();
    if (!callers.equals(previousCallers)) {
      previousCallers = callers;
      stepIndex++;
    }
    if (stepIndex >= firstStepIndex) {
      hook.accept(stack);
    }
  }

  /** Fails every file operation from {@code stepIndex} on, and returns whether there was one. */
  static boolean killAtStep(int stepIndex, Runnable sync) {
    SyncSteps steps =
        new SyncSteps(
            stepIndex,
            _ -> {
              throw new KillError();
            });
    Throwable failure = catchThrowable(() -> ScopedValue.where(CURRENT, steps).run(sync));
    boolean isKilled = steps.stepIndex >= stepIndex;
    if (!isKilled) {
      assertThat(failure).isNull();
    }
    return isKilled;
  }

  /**
   * Runs {@code concurrentAction} on another thread while {@code sync} is suspended: at the first
   * step from {@code stepIndex} on that is outside Delta's locks, or else before its first commit.
   */
  static void suspendAtStep(int stepIndex, Runnable sync, Runnable concurrentAction) {
    suspendSync(
        stepIndex,
        stack -> !hasFrame(stack, "org.apache.spark.sql.delta.DeltaLog"),
        sync,
        concurrentAction);
  }

  /**
   * As {@link #suspendAtStep}, at the first step after the source's snapshot. The sync has not
   * loaded the target then, so Delta's conflict detection does not protect it.
   */
  static void suspendAfterSnapshot(Runnable sync, Runnable concurrentAction) {
    suspendSync(
        0, stack -> hasFrame(stack, "dev.sluice.delta.sync.TableSync"), sync, concurrentAction);
  }

  private static void suspendSync(
      int stepIndex,
      Predicate<List<String>> stackFilter,
      Runnable sync,
      Runnable concurrentAction) {
    AtomicReference<CompletableFuture<Void>> completion = new AtomicReference<>();
    Runnable suspend =
        () -> {
          if (completion.get() == null) {
            completion.set(
                CompletableFuture.runAsync(concurrentAction, Thread.ofPlatform()::start));
            catchThrowable(
                () -> completion.get().get(SUSPENSION_TIMEOUT_SECONDS, TimeUnit.SECONDS));
          }
        };
    SyncSteps steps =
        new SyncSteps(
            stepIndex,
            stack -> {
              if (stackFilter.test(stack)) {
                suspend.run();
              }
            });
    ScopedValue.where(CURRENT, steps).run(() -> CommitBarrier.runWithCommitHook(suspend, sync));
    assertThat(completion.get()).as("The action that runs while the sync is suspended").isNotNull();
    completion.get().join();
  }

  private static boolean hasFrame(List<String> stack, String className) {
    return stack.stream().anyMatch(frame -> frame.startsWith(className));
  }
}
