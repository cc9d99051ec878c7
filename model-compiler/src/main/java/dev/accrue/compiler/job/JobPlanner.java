package dev.accrue.compiler.job;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.flatten.StreamPlanner;
import dev.accrue.compiler.job.JobChoice.Changes;
import dev.accrue.compiler.job.WarehouseJob.Input;
import dev.accrue.compiler.job.WarehouseJob.Kind;
import dev.accrue.compiler.job.WarehouseJob.Notice;
import dev.accrue.compiler.job.WarehouseJob.Scope;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.rewrite.Inliner;
import dev.accrue.compiler.rewrite.Pruner;
import dev.accrue.compiler.rewrite.UniqueKey;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.compiler.type.UpdateJob;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives a job to each model below a stream that isn't a rollup. Threads may share it. */
public final class JobPlanner {
  private static final Pattern CLOCK_WORDS =
      Pattern.compile(
          "(?i)\\b(current_(date|time|datetime|timestamp)|localtimestamp|sysdate|(now|getdate|today)\\s*\\()");

  private final ModelPlans plans;
  private final StreamPlanner stream;
  private final Map<Node, Optional<WarehouseJob>> jobs = new HashMap<>();
  private final Map<Node, Predicate<Column>> repeatableColumns = new HashMap<>();
  private final Map<Node, Location> clockPlaces = new HashMap<>();

  public JobPlanner(ModelPlans plans, StreamPlanner stream) {
    this.plans = plans;
    this.stream = stream;
  }

  /** Parents first. */
  public List<WarehouseJob> all() {
    return plans.belowStream().stream().flatMap(model -> of(model).stream()).toList();
  }

  public synchronized Optional<WarehouseJob> of(Node model) {
    for (Node node :
        plans.upstream(model, n -> plans.belowStream().contains(n) && !jobs.containsKey(n))) {
      boolean needsJob = stream.obstacle(node).isPresent() && !node.isEphemeral();
      jobs.put(node, needsJob ? Optional.of(plan(node)) : Optional.empty());
    }
    return jobs.getOrDefault(model, Optional.empty());
  }

  /** Where a planned job's model depends on the current time, if that is known. */
  public synchronized Optional<Location> clockPlace(Node model) {
    return Optional.ofNullable(clockPlaces.get(model));
  }

  /** The model's plain SELECT for the target, with what is given in place of each input. */
  public String select(WarehouseJob job, Function<TableName, String> relation) {
    return job.query().select().over(relation);
  }

  /**
   * Whether {@link #select} gives the same rows each time: no clock, chance or order of ties
   * decides.
   */
  public boolean hasOneAnswer(WarehouseJob job) {
    return plans.upstream(job.model(), node -> node.equals(job.model()) || isInlined(node)).stream()
        .allMatch(
            node ->
                !plans.variesByRun(node)
                    && plans.plan(node).filter(Determinism::holdsFor).isPresent());
  }

  private boolean isInlined(Node node) {
    return node.isEphemeral()
        || (plans.belowStream().contains(node)
            && node.config().materialization() == Materialization.VIEW);
  }

  private WarehouseJob plan(Node model) {
    ModelSettings settings = new ModelSettings(model);
    Materialization materialization = model.config().materialization();
    TableSpec table =
        new TableSpec(
            model.table(),
            plans.plan(model).map(Plan::columns).orElse(List.of()),
            model.config().layout());
    List<Node> chain = plans.chain(model, this::isInlined);
    Draft draft = new Draft(settings, table, chain);
    if (materialization == Materialization.VIEW) {
      return draft.job(Kind.VIEW, "", List.of(), Scope.NONE, List.of(), "");
    }
    Map<TableName, Node> leaves = new LinkedHashMap<>();
    chain.stream()
        .flatMap(node -> plans.project().parents(node).stream())
        .filter(parent -> !isInlined(parent))
        .forEach(parent -> leaves.put(parent.table(), parent));
    if (chain.stream().anyMatch(node -> plans.plan(node).isEmpty())) {
      return draft.unanalysed(leaves.values());
    }
    Optional<Plan> latest = UniqueKey.latestRows(plans, model);
    if (latest.isPresent()) {
      draft.rewrite(latest.get());
      return draft.analysed(new Inlined(latest.get(), Map.of()), leaves);
    }
    Map<TableName, Plan> above = new LinkedHashMap<>();
    chain
        .subList(0, chain.size() - 1)
        .forEach(node -> above.put(node.table(), plans.plan(node).orElseThrow()));
    return draft.analysed(new Inlined(plans.plan(model).orElseThrow(), above), leaves);
  }

  private Changes changes(TableName name, List<Column> columns, @Nullable Node node) {
    TableSpec table =
        new TableSpec(
            name,
            columns,
            node == null || node.kind() == Node.Kind.SOURCE ? Layout.NONE : node.config().layout());
    Predicate<Column> storable = column -> column.type().kind() != SqlType.Kind.OTHER;
    if (node != null && StreamedSources.isStreamed(node) && plans.sources().of(node).land()) {
      return new Changes(
          new TableSpec(name, columns, plans.sources().of(node).layout()),
          Notice.NOTED,
          true,
          storable);
    }
    Optional<WarehouseJob> job =
        node == null ? Optional.empty() : jobs.getOrDefault(node, Optional.empty());
    if (node == null
        || !plans.belowStream().contains(node)
        || job.filter(j -> j.kind() == Kind.RUN).isPresent()) {
      return new Changes(table, Notice.WATCHED, false, column -> Rewrites.canBeKey(column.type()));
    }
    if (job.isEmpty()) {
      List<String> keys = stream.keyColumns(node);
      return new Changes(table, Notice.NOTED, false, column -> keys.contains(column.name()));
    }
    return new Changes(
        table,
        Notice.NOTED,
        false,
        job.get().kind().isScoped()
            ? storable.and(repeatableColumns.getOrDefault(node, column -> true))
            : null);
  }

  /** One model on its way to a job. */
  private final class Draft {
    private final ModelSettings settings;
    private final Node model;
    private final TableSpec table;
    private final List<Node> chain;
    private final boolean variesByRun;
    private JobQuery query;
    private List<Trend> trends = List.of();
    private List<Integer> stamps = List.of();

    Draft(ModelSettings settings, TableSpec table, List<Node> chain) {
      this.settings = settings;
      this.model = settings.model();
      this.table = table;
      this.chain = chain;
      variesByRun = chain.stream().anyMatch(plans::variesByRun);
      query =
          new JobQuery(
              relation -> plans.write(model, JobPlanner.this::isInlined, relation), true, List::of);
    }

    void rewrite(Plan plan) {
      query = new JobQuery(relation -> plans.write(plan, relation), false, List::of);
    }

    WarehouseJob unanalysed(Collection<Node> leaves) {
      List<Input> inputs = new ArrayList<>();
      for (Node leaf : leaves) {
        Changes changes = changes(leaf.table(), List.of(), leaf);
        inputs.add(
            new Input(
                changes.table(),
                changes.notice(),
                List.of(),
                List.of(new Route.Anywhere(leaf.table()))));
      }
      String text =
          chain.stream().map(node -> plans.render(node, false).text()).collect(joining("\n"));
      boolean readsClock = variesByRun || CLOCK_WORDS.matcher(text).find();
      return wide(
          "its SQL can't be analysed",
          inputs,
          readsClock ? List.of(ClockUse.NOW) : List.of(),
          text);
    }

    WarehouseJob analysed(Inlined inlined, Map<TableName, Node> leaves) {
      Map<TableName, Changes> changes = new TreeMap<>(Comparator.comparing(TableName::toString));
      for (Plan.Scan scan : inlined.scans(inlined.plan())) {
        if (!scan.table().equals(model.table())) {
          changes.put(
              scan.table(),
              changes(
                  scan.table(), scan.columns(), plans.project().nodeOf(scan.table()).orElse(null)));
        }
      }
      JobChoice choice = new JobChoice(inlined, settings, List.copyOf(changes.values()));
      ClockUse clockUse = new ClockUse(inlined, settings);
      Optional.ofNullable(clockUse.location()).ifPresent(place -> clockPlaces.put(model, place));
      List<Expr> clock = variesByRun ? List.of(ClockUse.NOW) : clockUse.readings();
      String sql;
      try {
        sql = query.select().over(plans.project().target().dialect()::quote);
      } catch (AccrueException e) {
        return unanalysed(leaves.values());
      }
      Plan whole =
          Pruner.prune(
              Inliner.inline(
                  inlined.plan(), name -> Optional.ofNullable(inlined.above().get(name))));
      Set<TableName> raw =
          changes.values().stream()
              .filter(Changes::isRaw)
              .map(each -> each.table().name())
              .collect(Collectors.toSet());
      query =
          new JobQuery(
              query.select(),
              query.isModelText(),
              () ->
                  Probes.of(whole, raw).stream()
                      .<JobQuery.Sql>map(probe -> relation -> plans.write(probe, relation))
                      .toList());
      trends = Trend.of(whole);
      stamps =
          inlined.isVolatile()
              ? IntStream.range(0, table.columns().size()).boxed().toList()
              : List.copyOf(clockUse.stampColumns());
      String why = whyNotNarrow(inlined.plan(), clock);
      Optional<JobChoice.Proof> proof = why == null ? choice.narrowest() : Optional.empty();
      if (proof.isEmpty()
          && why == null
          && !query.isModelText()
          && settings.pinnedJob().isEmpty()) {
        // Its own filter and strategy would not give these rows.
        return job(Kind.REBUILD, unconfined(choice), choice.wideInputs(), Scope.NONE, clock, sql);
      }
      if (proof.isEmpty()) {
        return wide(why != null ? why : unconfined(choice), choice.wideInputs(), clock, sql);
      }
      if (proof.get().kind() == Kind.APPEND) {
        // New rows are computed once for the table and once for the notes of the jobs below.
        boolean isVolatile = inlined.isVolatile();
        repeatableColumns.put(
            model,
            column ->
                !isVolatile && !clockUse.stampColumns().contains(table.columns().indexOf(column)));
      }
      ScopeChoice scope = proof.get().choice();
      return job(
          proof.get().kind(),
          "",
          scope.inputs(),
          scope.scope(table, proof.get().keyed()),
          clock,
          sql);
    }

    private @Nullable String whyNotNarrow(Plan plan, List<Expr> clock) {
      if (model.config().materialization() == Materialization.MATERIALIZED_VIEW) {
        return "";
      }
      if (settings.pinnedJob().equals(Optional.of(UpdateJob.REBUILD))) {
        return "it has 'job: rebuild'";
      }
      if (settings.mayHoldHistory()) {
        return "it has 'full_refresh: false'";
      }
      // An incremental table of the last days keeps the earlier ones, which a rebuild would lose.
      if (variesByRun || (settings.isIncremental() && !clock.isEmpty())) {
        return "it depends on the current time";
      }
      return settings.departure(plan).map(Diagnostic::reason).orElse(null);
    }

    private String unconfined(JobChoice choice) {
      return choice
          .unconfined()
          .map(
              input ->
                  "a change in "
                      + plans.project().nodeOf(input).map(Node::toString).orElse(input.toString())
                      + " can reach any of its rows")
          .orElse("no partition or key confines a change");
    }

    private WarehouseJob wide(String why, List<Input> inputs, List<Expr> clock, String sql) {
      Optional<UpdateJob> pinned = settings.pinnedJob();
      if (model.config().materialization() == Materialization.MATERIALIZED_VIEW) {
        return job(Kind.REFRESH, "", inputs, Scope.NONE, clock, sql);
      }
      if (pinned.filter(job -> job != UpdateJob.REBUILD).isPresent()) {
        throw new AccrueException(
                settings.location("job"),
                model
                    + " can't be kept right by 'job: "
                    + pinned.get().name().toLowerCase(Locale.ROOT)
                    + "': "
                    + why)
            .withHelp("remove the setting, or use 'job: rebuild'");
      }
      if (!settings.isIncremental() || (pinned.isPresent() && !settings.mayHoldHistory())) {
        return job(Kind.REBUILD, why, inputs, Scope.NONE, clock, sql);
      }
      return isRepeatable()
          ? job(Kind.AS_WRITTEN, why, inputs, Scope.NONE, clock, model.code())
          : job(
              Kind.RUN,
              why + ", and each run would append all its rows again",
              List.of(),
              Scope.NONE,
              List.of(),
              "");
    }

    private boolean isRepeatable() {
      if (!settings.isIncremental() || settings.overwritesPartitions()) {
        return true;
      }
      if (model.config().strategy() != Strategy.APPEND && !model.config().uniqueKey().isEmpty()) {
        return true;
      }
      // Without a key, only a look at the table itself can tell which rows it has already.
      String own = plans.project().dialect().quote(model.table());
      try {
        return plans.render(model, true).text().contains(own) || model.code().contains("run_query");
      } catch (AccrueException e) {
        return true;
      }
    }

    WarehouseJob job(
        Kind kind, String why, List<Input> inputs, Scope scope, List<Expr> clock, String sql) {
      String definition =
          String.join(
              "\n",
              variesByRun ? chain.stream().map(Node::code).collect(joining("\n")) : sql,
              kind.toString(),
              model.table() + " " + table.layout(),
              scope.toString(),
              inputs.stream()
                  .map(
                      in ->
                          in.table().name()
                              + " "
                              + in.notice()
                              + in.read().stream().map(in.table().columns()::get).toList()
                              + in.noted()
                              + in.isNarrow())
                  .collect(joining("\n")));
      return new WarehouseJob(
          model,
          kind,
          settings.pinnedJob().isPresent(),
          why,
          table,
          inputs,
          scope,
          identity(kind, scope),
          table.columns().stream()
              .filter(
                  column ->
                      Rewrites.canBeKey(column.type())
                          && !stamps.contains(table.columns().indexOf(column)))
              .toList(),
          trends,
          clock,
          isRepeatable(),
          definition,
          query);
    }

    private List<Column> identity(Kind kind, Scope scope) {
      List<Column> steady =
          table.columns().stream()
              .filter(column -> ScopeChoice.canScope(column.type()))
              .filter(repeatableColumns.getOrDefault(model, column -> true))
              .toList();
      List<Column> key =
          steady.stream()
              .filter(
                  column ->
                      model.config().uniqueKey().stream().anyMatch(column.name()::equalsIgnoreCase))
              .toList();
      return !key.isEmpty() ? key : kind == Kind.APPEND ? steady : scope.columns();
    }
  }
}
