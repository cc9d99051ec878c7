package dev.accrue.engine.run;

import com.google.common.collect.Sets;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the selected nodes on threads, each after all that is above it. A failure stops what is
 * below.
 */
final class Schedule {
  private final Set<Node> selected;
  private final boolean failFast;
  private final Map<Node, Set<Node>> below = new HashMap<>();
  private final Map<Node, Integer> waiting = new HashMap<>();
  private final Map<Node, Node> blockedBy = new HashMap<>();
  private final Map<Node, Integer> positions = new HashMap<>();
  private final Queue<Node> ready =
      new PriorityQueue<>(Comparator.comparing(node -> positions.getOrDefault(node, 0)));
  private @Nullable Node firstFailure;

  /** If {@code testsGuard}, a failed test stops the models below what it tests. */
  Schedule(Project project, List<Node> selected, boolean testsGuard, boolean failFast) {
    this.selected = Set.copyOf(selected);
    this.failFast = failFast;
    for (Node node : project.nodes()) {
      positions.put(node, positions.size());
      if (node.kind() == Node.Kind.UNIT_TEST) {
        // It needs only the model's inputs, and keeps a wrong model from being built.
        Node model = project.parents(node).get(0);
        project.parents(model).forEach(parent -> link(parent, node));
        if (testsGuard) {
          link(node, model);
        }
        continue;
      }
      project.parents(node).forEach(parent -> link(parent, node));
      if (node.kind() == Node.Kind.SOURCE) {
        project
            .nodeOf(node.shownTable())
            .filter(same -> same.kind() == Node.Kind.SEED)
            .ifPresent(seed -> link(seed, node));
      } else if (testsGuard && node.kind() == Node.Kind.TEST && this.selected.contains(node)) {
        guarded(project, node)
            .filter(other -> !other.kind().isTest())
            .forEach(other -> link(node, other));
      }
    }
    project.nodes().stream().filter(node -> !waiting.containsKey(node)).forEach(ready::add);
  }

  /** The nodes that lie below everything that the test reads. */
  private static Stream<Node> guarded(Project project, Node test) {
    List<Node> tested = project.parents(test);
    if (tested.size() == 1) {
      return project.children(tested.get(0)).stream();
    }
    return tested.stream()
        .map(node -> project.downstream(project.children(node)))
        .reduce(Sets::intersection)
        .stream()
        .flatMap(Set::stream);
  }

  private void link(Node first, Node then) {
    if (below.computeIfAbsent(first, key -> new LinkedHashSet<>()).add(then)) {
      waiting.merge(then, 1, Integer::sum);
    }
  }

  void run(int threads, Function<Node, Outcome> work, Consumer<Outcome> listener)
      throws InterruptedException {
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    CompletionService<Outcome> running = new ExecutorCompletionService<>(pool);
    try {
      for (int busy = 0; busy > 0 || !ready.isEmpty(); ) {
        Node node = busy < threads ? ready.poll() : null;
        if (node == null) {
          Outcome outcome = running.take().get();
          busy--;
          listener.accept(outcome);
          done(outcome.node(), outcome.status().isFailure() ? outcome.node() : null);
          continue;
        }
        Node cause = blockedBy.getOrDefault(node, failFast ? firstFailure : null);
        if (selected.contains(node) && cause == null) {
          var unused = running.submit(() -> work.apply(node));
          busy++;
        } else {
          if (selected.contains(node)) {
            listener.accept(Outcome.skipped(node, cause + " failed"));
          }
          done(node, cause);
        }
      }
    } catch (ExecutionException e) {
      throw new IllegalStateException(e);
    } finally {
      pool.shutdownNow();
    }
  }

  private void done(Node node, @Nullable Node failure) {
    firstFailure = firstFailure != null ? firstFailure : failure;
    for (Node next : below.getOrDefault(node, Set.of())) {
      if (failure != null) {
        blockedBy.putIfAbsent(next, failure);
      }
      if (waiting.merge(next, -1, Integer::sum) == 0) {
        ready.add(next);
      }
    }
  }
}
