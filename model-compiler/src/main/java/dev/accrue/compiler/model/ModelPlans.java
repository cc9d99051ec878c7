package dev.accrue.compiler.model;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.diagnostic.UnknownColumnException;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Plans each model's plain SELECT once, when it is first needed. Threads may share it. */
public final class ModelPlans {
  private final Project project;
  private final WarehouseAccess warehouse;
  private final StreamedSources sources;
  private final Collation collation;
  private final Map<Node, Plan> plans = new ConcurrentHashMap<>();
  private final Map<Node, AccrueException> failures = new ConcurrentHashMap<>();
  private final Map<Node, Optional<List<Column>>> seeds = new ConcurrentHashMap<>();
  private final Map<Node, Boolean> varying = new ConcurrentHashMap<>();
  private final Set<Node> queryEvents = ConcurrentHashMap.newKeySet();
  private final Supplier<Set<Node>> belowStream = Suppliers.memoize(this::findBelowStream);

  public ModelPlans(Project project, WarehouseAccess warehouse, StreamedSources sources) {
    this.project = project;
    this.warehouse = warehouse;
    this.sources = sources;
    collation = new Collation(project, warehouse);
  }

  public Collation collation() {
    return collation;
  }

  public Project project() {
    return project;
  }

  public StreamedSources sources() {
    return sources;
  }

  /** The models that events can change, parents first. */
  public Set<Node> belowStream() {
    return belowStream.get();
  }

  /** A model's own SQL, in which an ephemeral model is a table like any other. */
  public SqlText render(Node model, boolean incremental) {
    PlannedTables seen = new PlannedTables(this, warehouse, model);
    SqlText sql = project.renderAlone(model, incremental, seen);
    if (!incremental && seen.queriedEvents()) {
      queryEvents.add(model);
    }
    return sql;
  }

  /** The table that has to be built before the model's template can run its queries. */
  public Optional<Node> unbuiltInput(Node model) {
    PlannedTables seen = new PlannedTables(this, warehouse, model);
    try {
      project.renderAlone(model, false, seen);
      return Optional.empty();
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      // Any other fault is reported when the model is planned.
      return seen.unbuilt();
    }
  }

  /**
   * Whether the plain SELECT has to be rendered anew for each update: the template writes the time
   * or the id of the run into it, or it {@link #dependsOnQueryOfEvents}.
   */
  public boolean variesByRun(Node model) {
    return dependsOnQueryOfEvents(model)
        || varying.computeIfAbsent(
            model,
            node -> {
              PlannedTables seen = new PlannedTables(this, warehouse, node);
              return project.variesByRun(node, seen) || seen.queriedClock();
            });
  }

  /**
   * Whether its template, or one above it, queries rows that events change. The result can decide
   * even a table's columns, as in a pivot, so no plan below it can be relied on.
   */
  public boolean dependsOnQueryOfEvents(Node model) {
    var unused = plan(model);
    return !queryEvents.isEmpty()
        && !Collections.disjoint(queryEvents, project.upstream(List.of(model)));
  }

  /** The plan of the model's plain SELECT, unless there is a {@link #failure}. */
  public Optional<Plan> plan(Node model) {
    upstream(model, node -> node.kind() == Node.Kind.MODEL && !isTried(node))
        .forEach(this::tryPlan);
    return Optional.ofNullable(plans.get(model));
  }

  /** Why the model has no plan. */
  public AccrueException failure(Node model) {
    return requireNonNull(failures.get(model));
  }

  /** The model with its {@link #failure}, unless it has none or only that of a model above it. */
  public Optional<UnreadableModel> unreadable(Node model) {
    if (plan(model).isPresent()) {
      return Optional.empty();
    }
    AccrueException failure = failure(model);
    if (failedAbove(model).isPresent()) {
      return Optional.empty();
    }
    boolean isWrong =
        failure instanceof UnknownColumnException unknown
            && MissingColumns.isCertain(this, warehouse, model, unknown);
    return Optional.of(new UnreadableModel(render(model, false), failure.diagnostic(), isWrong));
  }

  /** The parent whose {@link #failure} is also this model's, as its columns are unknown. */
  public Optional<Node> failedAbove(Node model) {
    Diagnostic own = failure(model).diagnostic();
    return project.parents(model).stream()
        .filter(parent -> failures.containsKey(parent) && failure(parent).diagnostic().equals(own))
        .findFirst();
  }

  /** The plan of the model's SELECT as an incremental run renders it. */
  public Plan incrementalPlan(Node model) {
    return SqlCompiler.plan(render(model, true), project.dialect(), tables());
  }

  /** Every table as models see it. */
  public Tables tables() {
    return tables(node -> true);
  }

  /** The node that a model reads under this name through {@code ref()} or {@code source()}. */
  public Optional<Node> parent(Node model, TableName table) {
    return project.parents(model).stream().filter(node -> node.table().equals(table)).findFirst();
  }

  /** The node and its ancestors, parents first, as far as each passes the test. */
  public List<Node> upstream(Node start, Predicate<Node> include) {
    Set<Node> entered = new HashSet<>();
    Set<Node> done = new LinkedHashSet<>();
    Deque<Node> pending = new ArrayDeque<>(include.test(start) ? List.of(start) : List.of());
    while (!pending.isEmpty()) {
      if (entered.add(pending.element())) {
        project.parents(pending.element()).stream().filter(include).forEach(pending::push);
      } else {
        done.add(pending.pop());
      }
    }
    return List.copyOf(done);
  }

  /**
   * A model's plain SELECT for the target.
   *
   * @param inlined the models above it that are computed rather than read
   * @param relation what stands for each table that is read
   */
  public String write(Node model, Predicate<Node> inlined, Function<TableName, String> relation) {
    Dialect target = project.target().dialect();
    Map<TableName, String> names = new HashMap<>();
    List<String> ctes = new ArrayList<>();
    for (Node node : chain(model, inlined)) {
      String sql =
          collation.apply(
              SqlWriter.write(
                  plan(node).orElseThrow(() -> failure(node)),
                  target,
                  table -> names.containsKey(table) ? names.get(table) : relation.apply(table)));
      if (node.equals(model) && ctes.isEmpty()) {
        return sql;
      }
      String name = "_accrue_model_" + ctes.size();
      names.put(node.table(), name);
      ctes.add(name + " as (\n" + sql + "\n)");
    }
    return "with " + String.join(",\n", ctes) + "\nselect * from " + names.get(model.table());
  }

  /** A plan that reads only tables, as SQL for the target. */
  public String write(Plan plan, Function<TableName, String> relation) {
    return collation.apply(SqlWriter.write(plan, project.target().dialect(), relation));
  }

  /**
   * The model and the inlined ones that its plain SELECT reads, parents first. A model also depends
   * on what only its {@code is_incremental()} branch or a comment refers to.
   */
  public List<Node> chain(Node model, Predicate<Node> inlined) {
    Set<Node> read = new HashSet<>(Set.of(model));
    List<Node> candidates = upstream(model, above -> above.equals(model) || inlined.test(above));
    for (Node node : Lists.reverse(candidates)) {
      if (read.contains(node)) {
        read.addAll(
            plan(node)
                .map(
                    plan ->
                        Plans.scans(plan).stream()
                            .flatMap(scan -> parent(node, scan.table()).stream())
                            .toList())
                .orElse(project.parents(node)));
      }
    }
    return candidates.stream().filter(read::contains).toList();
  }

  private boolean isTried(Node model) {
    return plans.containsKey(model) || failures.containsKey(model);
  }

  private void tryPlan(Node model) {
    try {
      Tables tables = tables(node -> model.parents().contains(node.id()));
      plans.put(model, SqlCompiler.plan(render(model, false), project.dialect(), tables));
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      failures.put(model, e.at(model.location()));
    }
  }

  /** A plan knows the dialect's own types, and tables that aren't built yet, so it comes first. */
  private Tables tables(Predicate<Node> mayPlan) {
    return new Tables() {
      @Override
      public @Nullable List<Column> columns(TableName table) {
        Optional<InformationSchema> view = InformationSchema.named(table, project);
        if (view.isPresent()) {
          return view.get().columns();
        }
        Optional<Node> node = project.nodeOf(table);
        if (node.filter(StreamedSources::isStreamed).isPresent()) {
          return sources.of(node.get()).columns();
        }
        return node.filter(mayPlan)
            .flatMap(ModelPlans.this::plan)
            .map(Plan::columns)
            .or(
                () ->
                    node.filter(n -> n.kind() == Node.Kind.SEED)
                        .flatMap(ModelPlans.this::seedColumns))
            .or(() -> warehouse.describe(table).map(WarehouseAccess.Existing::columns))
            .or(() -> node.flatMap(ModelPlans.this::unbuiltColumns))
            .orElse(null);
      }

      @Override
      public @Nullable String suffixColumn(TableName table) {
        return project
            .nodeOf(table)
            .filter(StreamedSources::isStreamed)
            .filter(Node::isWildcard)
            .map(source -> sources.of(source).eventTime())
            .orElse(null);
      }

      @Override
      public List<String> primaryKey(TableName table) {
        return PrimaryKeys.of(table, project.target().dialect(), warehouse);
      }

      @Override
      public boolean holdsJsonAsJsonb() {
        return project.target().dialect() == Dialect.POSTGRES;
      }

      @Override
      public String timeZone() {
        return warehouse.timeZone();
      }

      @Override
      public String defaultSchema() {
        return project.target().schema();
      }
    };
  }

  Optional<List<Column>> seedColumns(Node seed) {
    return seeds.computeIfAbsent(seed, warehouse::seedColumns);
  }

  private Optional<List<Column>> unbuiltColumns(Node node) {
    if (failures.containsKey(node)) {
      throw failure(node);
    }
    boolean typed =
        !node.columns().isEmpty() && node.columns().stream().allMatch(c -> c.dataType() != null);
    return node.kind() == Node.Kind.SOURCE && typed
        ? Optional.of(StreamedSources.declaredColumns(node, project.dialect()))
        : Optional.empty();
  }

  private Set<Node> findBelowStream() {
    Set<Node> below = new LinkedHashSet<>();
    for (Node model : project.nodes(Node.Kind.MODEL)) {
      if (model.config().materialization() != Materialization.CUSTOM
          && project.parents(model).stream()
              .anyMatch(parent -> below.contains(parent) || StreamedSources.isStreamed(parent))) {
        below.add(model);
      }
    }
    return Collections.unmodifiableSet(below);
  }
}
