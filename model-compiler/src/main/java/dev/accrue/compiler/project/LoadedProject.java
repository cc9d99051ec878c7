package dev.accrue.compiler.project;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.jinja.Macro;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.project.Compilation.Style;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A project that was read from its files. */
final class LoadedProject implements Project {
  /** Far enough to change every part of a date and a time. */
  private static final Duration ANOTHER_TIME = Duration.ofDays(500).plusSeconds(3661);

  private final Setup setup;
  private final Graph graph;
  private final Supplier<Invocation> invocations;
  private final List<Node> nodes;
  private final List<Node> externalSources;
  private final Map<Node, Integer> positions = new HashMap<>();
  private final Supplier<Map<Object, Object>> described = Suppliers.memoize(this::describeAll);

  LoadedProject(Setup setup, Graph graph, Supplier<Invocation> invocations) {
    this.setup = setup;
    this.graph = graph;
    this.invocations = invocations;
    nodes = List.copyOf(graph.nodes());
    externalSources = nodes.stream().filter(node -> node.external() != null).toList();
    nodes.forEach(node -> positions.put(node, positions.size()));
  }

  Setup setup() {
    return setup;
  }

  @Override
  public List<Node> externalSources() {
    return externalSources;
  }

  Graph graph() {
    return graph;
  }

  Comparator<Node> order() {
    return Comparator.comparing(node -> positions.getOrDefault(node, 0));
  }

  /** Jinja's {@code graph}. */
  Map<Object, Object> describeGraph() {
    return described.get();
  }

  private Map<Object, Object> describeAll() {
    Map<Object, Object> sources = Values.dict();
    Map<Object, Object> others = Values.dict();
    nodes.stream()
        .filter(node -> node.kind() != Node.Kind.UNIT_TEST)
        .forEach(
            node ->
                (node.kind() == Node.Kind.SOURCE ? sources : others)
                    .put(node.id(), describe(node)));
    return Values.dict(
        "nodes",
        others,
        "sources",
        sources,
        "exposures",
        Map.of(),
        "metrics",
        Map.of(),
        "groups",
        Map.of());
  }

  @Override
  public String name() {
    return setup.root().name();
  }

  @Override
  public Path dir() {
    return setup.options.dir();
  }

  @Override
  public Path targetDirectory() {
    return dir().resolve(setup.root().settings().text("target-path", "target"));
  }

  @Override
  public Dialect dialect() {
    return setup.dialect;
  }

  @Override
  public Target target() {
    return setup.profile.target();
  }

  @Override
  public Settings settings() {
    return setup.settings;
  }

  @Override
  public List<Diagnostic> warnings() {
    return setup.warnings.stream()
        // The user can't mend a package's files.
        .filter(w -> w.location() == null || !w.location().file().startsWith("dbt_packages/"))
        .distinct()
        .toList();
  }

  @Override
  public List<Node> nodes() {
    return nodes;
  }

  @Override
  public Node node(String idOrName) {
    return graph.node(idOrName);
  }

  @Override
  public Optional<Node> nodeOf(TableName table) {
    return graph.nodeOf(setup.naming.table(table.database(), table.schema(), table.name()));
  }

  @Override
  public List<Node> parents(Node node) {
    return graph.parents(node);
  }

  @Override
  public List<Node> children(Node node) {
    return graph.children(node);
  }

  @Override
  public Map<Object, Object> describe(Node node) {
    return NodeDescriptions.describe(node, setup);
  }

  @Override
  public String pathInPackage(Node node) {
    return NodeDescriptions.pathInPackage(node, setup);
  }

  @Override
  public Project during(Invocation invocation) {
    return new LoadedProject(setup, graph, () -> invocation);
  }

  @Override
  public SqlText render(Node node, boolean incremental, WarehouseAccess warehouse) {
    return compilation(new Style(dialect(), true, null), warehouse).select(node, incremental);
  }

  @Override
  public Rendered compile(
      Node node, boolean incremental, @Nullable Period period, WarehouseAccess warehouse) {
    Compilation compilation = compilation(new Style(dialect(), true, period), warehouse);
    return new Rendered(compilation.select(node, incremental), compilation.config(node));
  }

  @Override
  public SqlText renderAlone(Node node, boolean incremental, WarehouseAccess warehouse) {
    return compilation(new Style(dialect(), false, null), warehouse).select(node, incremental);
  }

  @Override
  public boolean variesByRun(Node node, WarehouseAccess warehouse) {
    Instant now = Instant.now();
    Set<Instant> read = new HashSet<>();
    Function<Instant, String> renderAt =
        time -> {
          Invocation run =
              new Invocation("run", UUID.randomUUID(), time, false, List.of(), Map.of());
          InstantSource clock =
              () -> {
                read.add(time);
                return time;
              };
          return new Compilation(this, new Style(dialect(), false, null), run, clock, warehouse)
              .select(node, false)
              .text();
        };
    String first = renderAt.apply(now);
    return !read.isEmpty() && !first.equals(renderAt.apply(now.plus(ANOTHER_TIME)));
  }

  @Override
  public UnitTest unitTest(Node test) {
    return UnitTest.read(this, test);
  }

  @Override
  public SqlText renderUnitTest(Node test, Map<Node, String> inputs, WarehouseAccess warehouse) {
    return compilation(new Style(dialect(), false, null), warehouse)
        .selectFrom(
            parents(test).get(0), inputs, Overrides.of(test.properties().mapping("overrides")));
  }

  @Override
  public void runMacro(String name, Mapping arguments, WarehouseAccess warehouse) {
    for (DbtPackage owner : setup.packages()) {
      Macro macro = setup.macros.find(name, owner.name());
      if (macro != null) {
        Map<String, Object> named = new LinkedHashMap<>();
        arguments.forEach((key, value) -> named.put(key, Values.of(value)));
        compilation(new Style(target().dialect(), true, null), warehouse)
            .context(operation(owner, macro.location()), false, false)
            .call(macro, new Arguments(List.of(), named));
        return;
      }
    }
    throw setup.macros.missing(name, name()).failure();
  }

  @Override
  public SqlText renderQuery(String template, Dialect quoting, WarehouseAccess warehouse) {
    Location location = Location.of("query");
    return renderLoose(
        operation(setup.root(), location), Template.parse(template, location), quoting, warehouse);
  }

  @Override
  public SqlText renderSetting(
      Node node, String template, Location location, WarehouseAccess warehouse) {
    return renderLoose(node, Template.parse(template, location), dialect(), warehouse);
  }

  private SqlText renderLoose(
      Node node, Template template, Dialect dialect, WarehouseAccess warehouse) {
    Compilation compilation = compilation(new Style(dialect, true, null), warehouse);
    return compilation.withCtes(compilation.context(node, false, false).render(template));
  }

  @Override
  public void runHooks(Node node, String key, boolean incremental, WarehouseAccess warehouse) {
    runHooks(node, Hooks.of(node.config().values(), key), incremental, warehouse);
  }

  @Override
  public void runHooks(String key, WarehouseAccess warehouse, Set<String> skipped) {
    // As in dbt, the project's own hooks come after its packages'.
    List<DbtPackage> owners = new ArrayList<>(setup.packages());
    Collections.rotate(owners, -1);
    owners.removeIf(owner -> skipped.contains(owner.name()));
    for (DbtPackage owner : owners) {
      try {
        runHooks(
            operation(owner, owner.settings().location(key)),
            Hooks.of(owner.settings(), key),
            false,
            warehouse);
      } catch (AccrueException e) {
        if (owner.name().equals(name()) || !(e.getCause() instanceof Undefined.NotOffered)) {
          throw e;
        }
        skipped.add(owner.name());
        warehouse.warn(
            new Diagnostic(
                "the package %s is skipped: its %s needs a part of dbt that Accrue lacks (%s)"
                    .formatted(owner.name(), key, e.diagnostic().reason()),
                e.diagnostic().location(),
                "run that package's models with dbt"));
      }
    }
  }

  private void runHooks(
      Node node, List<Template> hooks, boolean incremental, WarehouseAccess warehouse) {
    Dialect dialect = target().dialect();
    for (Template hook : hooks) {
      SqlText sql =
          compilation(new Style(dialect, true, null), warehouse)
              .context(node, incremental, false)
              .render(hook);
      if (!sql.text().replaceAll("(?s)--[^\\n]*|/\\*.*?\\*/|;", "").isBlank()) {
        warehouse.query(sql, dialect);
      }
    }
  }

  private Compilation compilation(Style style, WarehouseAccess warehouse) {
    return new Compilation(this, style, invocations.get(), InstantSource.system(), warehouse);
  }

  /** The node on whose behalf SQL outside any model is rendered. */
  private Node operation(DbtPackage owner, Location location) {
    return new Drafting(setup, new Configs(setup))
        .outline(
            Node.Kind.ANALYSIS,
            List.of(owner.name(), "operation"),
            "operation",
            location,
            "",
            Mapping.empty(location),
            List.of());
  }
}
