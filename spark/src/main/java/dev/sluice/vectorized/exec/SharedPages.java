package dev.sluice.vectorized.exec;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.sluice.env.SluiceEnv;
import java.io.Serializable;
import java.util.Objects;
import java.util.UUID;
import org.apache.spark.SparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.jspecify.annotations.Nullable;
import scala.reflect.ClassTag;

/**
 * Encoded pages that the driver shares with tasks: by a broadcast, or in local mode by reference,
 * because Spark would serialize and compress a broadcast that no executor fetches.
 */
final class SharedPages implements Serializable {
  private static final long serialVersionUID = 1L;

  private final UUID id = UUID.randomUUID();

  /** Null in local mode. */
  private final @Nullable Broadcast<byte[][]> broadcast;

  /** The registry's reference is weak, so the RDD keeps the pages alive with this field. */
  private final transient byte @Nullable [][] localPages;

  private static final class LocalRegistry {
    private final Cache<UUID, byte[][]> pagesById = Caffeine.newBuilder().weakValues().build();
  }

  SharedPages(SparkContext context, byte[][] pages) {
    if (context.isLocal()) {
      broadcast = null;
      localPages = pages;
      getLocalRegistry().put(id, pages);
    } else {
      broadcast = context.broadcast(pages, ClassTag.apply(byte[][].class));
      localPages = null;
    }
  }

  byte[][] getPages() {
    if (broadcast != null) {
      return broadcast.value();
    }
    return localPages != null
        ? localPages
        : Objects.requireNonNull(getLocalRegistry().getIfPresent(id));
  }

  void destroy() {
    if (broadcast != null) {
      broadcast.destroy();
    } else {
      getLocalRegistry().invalidate(id);
    }
  }

  private static Cache<UUID, byte[][]> getLocalRegistry() {
    return SluiceEnv.get().getApplicationService(LocalRegistry.class, LocalRegistry::new).pagesById;
  }
}
