package dev.accrue.engine.jobs;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Does something for each of a list's items on a few threads, but for none before those it follows.
 */
final class SideBySide {
  private SideBySide() {}

  /**
   * Returns when no thread works any more. The first failure is thrown, and what follows a failed
   * item is left out.
   *
   * @param items each after those that it follows
   */
  static <T> void run(List<T> items, BiPredicate<T, T> follows, int threads, Consumer<T> action) {
    if (threads == 1 || items.size() < 2) {
      items.forEach(action);
      return;
    }
    ExecutorService pool =
        Executors.newFixedThreadPool(
            threads,
            new ThreadFactoryBuilder().setNameFormat("accrue-job-%d").setDaemon(true).build());
    List<CompletableFuture<?>> runs = new ArrayList<>();
    try {
      for (T item : items) {
        CompletableFuture<?>[] before =
            IntStream.range(0, runs.size())
                .filter(i -> follows.test(item, items.get(i)))
                .mapToObj(runs::get)
                .toArray(CompletableFuture<?>[]::new);
        runs.add(CompletableFuture.allOf(before).thenRunAsync(() -> action.accept(item), pool));
      }
      CompletableFuture.allOf(runs.toArray(CompletableFuture<?>[]::new)).get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AccrueException(ErrorCode.INTERRUPTED, "the jobs were interrupted", e);
    } catch (ExecutionException e) {
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw new IllegalStateException(e);
    } finally {
      pool.shutdownNow();
      Uninterruptibles.awaitTerminationUninterruptibly(pool);
    }
  }
}
