package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The enabled nodes, linked and in order. */
final class Graph {
  private final String root;
  private final Map<String, List<Draft>> byKey = new HashMap<>();
  private final Map<String, Draft> drafts = new TreeMap<>();
  private final Map<String, Node> byId = new LinkedHashMap<>();
  private final Map<String, Node> byName = new HashMap<>();
  private final Map<String, Node> byTable = new HashMap<>();
  private final Map<String, List<Node>> children = new HashMap<>();

  Graph(List<Draft> all, String root, Consumer<Diagnostic> warnings) {
    this.root = root;
    for (Draft draft : all) {
      Node node = draft.node();
      Draft other = draft.isEnabled() ? drafts.put(node.id(), draft) : null;
      if (other != null) {
        throw new AccrueException(
            ErrorCode.PROJECT,
            node.location(),
            "'" + node + "' is also defined at " + other.node().location());
      }
      for (String key : draft.keys()) {
        byKey
            .computeIfAbsent(key(node.kind() == Node.Kind.SOURCE, key), k -> new ArrayList<>())
            .add(draft);
      }
    }
    Map<String, Set<String>> parents = new TreeMap<>();
    for (Draft draft : drafts.values()) {
      try {
        parents.put(draft.node().id(), parentsOf(draft));
      } catch (AccrueException missing) {
        if (!draft.node().kind().isTest()) {
          throw missing;
        }
        Diagnostic why = missing.diagnostic();
        warnings.accept(
            new Diagnostic(
                "test " + draft.node() + " is left out: " + why.reason(),
                why.location(),
                why.help()));
      }
    }
    order(parents);
  }

  private static String key(boolean isSource, String name) {
    return (isSource ? "source " : "") + name;
  }

  private Set<String> parentsOf(Draft draft) {
    Node node = draft.node();
    Set<String> parents = new LinkedHashSet<>();
    if (node.check() != null) {
      parents.add(node.check().attachedTo());
    }
    draft
        .references()
        .forEach(reference -> parents.add(find(reference, node.packageName()).node().id()));

    return parents;
  }

  private Draft find(Reference reference, String from) {
    String key = key(reference.isSource(), reference.key());
    List<Draft> named =
        byKey.getOrDefault(key, List.of()).stream()
            .filter(
                d ->
                    reference.packageName() == null
                        || d.node().packageName().equals(reference.packageName()))
            .toList();
    List<String> preferred = List.of(from, root);
    Optional<Draft> found =
        named.stream()
            .filter(Draft::isEnabled)
            .max(Comparator.comparing(draft -> preferred.lastIndexOf(draft.node().packageName())));
    if (found.isPresent()) {
      return found.get();
    }
    String what = (reference.isSource() ? "source '" : "model '") + reference.key() + "'";
    if (!named.isEmpty()) {
      throw new AccrueException(ErrorCode.PROJECT, reference.location(), what + " is disabled");
    }
    List<String> known =
        drafts.values().stream()
            .filter(draft -> (draft.node().kind() == Node.Kind.SOURCE) == reference.isSource())
            .flatMap(draft -> draft.keys().stream())
            .filter(name -> !name.equals(reference.key()))
            .toList();
    String place = reference.packageName() == null ? "" : " in package " + reference.packageName();
    throw new AccrueException(
            ErrorCode.PROJECT, reference.location(), "there is no " + what + place)
        .withHelp(Suggestions.didYouMean(reference.key(), known));
  }

  /** Adds each node after its parents. */
  private void order(Map<String, Set<String>> parents) {
    Map<String, Integer> waiting = new TreeMap<>();
    Map<String, List<String>> below = new HashMap<>();
    Queue<String> ready = new ArrayDeque<>();
    parents.forEach(
        (id, above) -> {
          above.forEach(parent -> below.computeIfAbsent(parent, key -> new ArrayList<>()).add(id));
          if (above.isEmpty()) {
            ready.add(id);
          } else {
            waiting.put(id, above.size());
          }
        });
    for (String id = ready.poll(); id != null; id = ready.poll()) {
      add(draft(id), List.copyOf(parents.getOrDefault(id, Set.of())));
      for (String child : below.getOrDefault(id, List.of())) {
        if (waiting.merge(child, -1, (count, one) -> count == 1 ? null : count + one) == null) {
          ready.add(child);
        }
      }
    }
    if (!waiting.isEmpty()) {
      throw cycle(waiting.keySet(), parents);
    }
  }

  private AccrueException cycle(Set<String> stuck, Map<String, Set<String>> parents) {
    Set<String> path = new LinkedHashSet<>();
    String id = stuck.iterator().next();
    while (path.add(id)) {
      id =
          parents.getOrDefault(id, Set.of()).stream()
              .filter(stuck::contains)
              .findFirst()
              .orElseThrow();
    }
    List<String> loop = new ArrayList<>(path);
    loop.add(id);
    return new AccrueException(
        ErrorCode.PROJECT,
        draft(id).node().location(),
        "these models refer to each other in a cycle: "
            + Limits.join(
                " -> ",
                loop.subList(loop.indexOf(id), loop.size()),
                each -> draft((String) each).node().name()));
  }

  private void add(Draft draft, List<String> parents) {
    Node node = draft.node().with(uniqueName(draft), parents);
    byId.put(node.id(), node);
    parents.forEach(parent -> children.computeIfAbsent(parent, key -> new ArrayList<>()).add(node));
    if (draft.keys().isEmpty()) {
      byName.putIfAbsent(node.name(), node);
      return;
    }
    byName.put(node.name(), node);
    Node other = byTable.get(tableKey(node.table()));
    if (other != null && isBuilt(other) && isBuilt(node)) {
      throw new AccrueException(
              ErrorCode.PROJECT,
              node.location(),
              "'" + node + "' and '" + other + "' would both be " + node.table())
          .withHelp("give one of them another alias or schema");
    } else if (other == null || rank(node) > rank(other)) {
      byTable.put(tableKey(node.table()), node);
    }
  }

  /** A package's node gets the package before its name where the bare name means another. */
  private String uniqueName(Draft draft) {
    Node node = draft.node();
    if (draft.keys().isEmpty()) {
      return node.name();
    }
    boolean isSource = node.kind() == Node.Kind.SOURCE;
    Node meant =
        find(new Reference(isSource, null, node.name(), null, node.location()), root).node();
    if (!meant.equals(node) && meant.packageName().equals(node.packageName())) {
      throw new AccrueException(
          ErrorCode.PROJECT,
          node.location(),
          "'" + node + "' is also defined at " + meant.location());
    }
    return meant.equals(node) ? node.name() : node.packageName() + "." + node.name();
  }

  private static boolean isBuilt(Node node) {
    return node.kind() != Node.Kind.SOURCE && !node.isEphemeral();
  }

  /** Which of several nodes with one table that table stands for. */
  private static int rank(Node node) {
    return isBuilt(node) ? 2 : node.config().accrue().isEmpty() ? 0 : 1;
  }

  private static String tableKey(TableName table) {
    return TextMethods.lower(table.toString());
  }

  private Draft draft(String id) {
    return Objects.requireNonNull(drafts.get(id));
  }

  Collection<Node> nodes() {
    return byId.values();
  }

  Node node(String idOrName) {
    Node node = byId.getOrDefault(idOrName, byName.get(idOrName));
    if (node == null) {
      throw new AccrueException(ErrorCode.PROJECT, "there is no model or source '" + idOrName + "'")
          .withHelp(Suggestions.didYouMean(idOrName, byName.keySet()));
    }
    return node;
  }

  Node resolve(Reference reference, String from) {
    return node(find(reference, from).node().id());
  }

  Optional<Node> nodeOf(TableName table) {
    return Optional.ofNullable(byTable.get(tableKey(table)));
  }

  List<Node> parents(Node node) {
    return node.parents().stream().map(this::node).toList();
  }

  List<Node> children(Node node) {
    return Collections.unmodifiableList(children.getOrDefault(node.id(), List.of()));
  }

  @Nullable Template template(Node node) {
    return draft(node.id()).template();
  }

  /** The nodes within so many steps of these, and these. */
  static Set<Node> reach(Collection<Node> from, Function<Node, List<Node>> step, int steps) {
    Set<Node> reached = new LinkedHashSet<>(from);
    Collection<Node> edge = from;
    for (int i = 0; i < steps && !edge.isEmpty(); i++) {
      edge = edge.stream().flatMap(node -> step.apply(node).stream()).filter(reached::add).toList();
    }
    return reached;
  }
}
