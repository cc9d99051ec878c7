package dev.accrue.compiler.rewrite;

import com.google.common.collect.Lists;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Expr.WindowCall;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.rewrite.Carry.Found;
import dev.accrue.compiler.rewrite.Lineage.Origin;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a {@code unique_key} means: the table has one row for each key, the latest. That is the row
 * with the greatest value of what the model's {@code is_incremental()} filter compares, then of the
 * event's time, then of its place in the topic. NULL comes before every value.
 */
public final class UniqueKey {
  /** A value over the columns of a table, by their positions. */
  private record Version(TableName table, Expr value) {}

  private final ModelPlans plans;
  private final Node model;

  private UniqueKey(ModelPlans plans, Node model) {
    this.plans = plans;
    this.model = model;
  }

  /**
   * The model's plan as one tree, with the views above it, under a QUALIFY that keeps each key's
   * latest row. Nothing if the model has no key, or its own SQL sees to that. Scans of raw tables
   * get the columns of an event's place as their last outputs.
   */
  public static Optional<Plan> latestRows(ModelPlans plans, Node model) {
    if (!mergesByKey(model)) {
      return Optional.empty();
    }
    return plans.plan(model).flatMap(new UniqueKey(plans, model)::latestRows);
  }

  private static boolean mergesByKey(Node model) {
    return new ModelSettings(model).isIncremental()
        && !model.config().uniqueKey().isEmpty()
        && Set.of(Strategy.MERGE, Strategy.DELETE_INSERT).contains(model.config().strategy());
  }

  private Optional<Plan> latestRows(Plan own) {
    if (!repeats(own, () -> key(own))) {
      return Optional.empty();
    }
    Optional<Version> version = version(own);
    if (replacesDays(own, version)) {
      return Optional.empty();
    }
    Plan rows = Inliner.inline(own, table -> Optional.empty());
    rows = withoutDistinct(rows);
    if (version.isPresent()) {
      rows = carry(rows, "_accrue_version", scan -> valueOf(version.get(), scan));
    }
    rows = Inliner.inline(rows, table -> planOf(table, this::showsItsEvents));
    rows = withoutDistinct(withPlaces(rows, new Slots(rows)));
    rows = carry(rows, "_accrue_event_time", this::eventTime);
    for (Column place : StreamedSource.PLACE_COLUMNS) {
      rows = carry(rows, "_accrue" + place.name(), scan -> column(scan, place.name()));
    }
    return Optional.of(Pruner.prune(pick(rows, own)));
  }

  private Plan pick(Plan rows, Plan own) {
    Slots slots = new Slots(rows);
    Plan from = slots.derived(rows, "versions");
    List<Expr> values = from.outputs().stream().<Expr>map(Slot::ref).toList();
    List<SortKey> order =
        values.stream().skip(own.outputs().size()).map(v -> new SortKey(v, true, false)).toList();
    Expr place =
        new WindowCall(
            new AggregateCall("row_number", List.of(), SqlType.INT64),
            Rewrites.substitute(key(own), values),
            order,
            null);
    Location location = model.config().values().location("unique_key");
    Select all = Slots.selectAs(slots.like(own.outputs()), from);
    Clause first = new Clause(Exprs.equal(place, Literal.of(1)), location);
    return new Select(
        from, null, null, null, first, false, all.items(), List.of(), null, own.location());
  }

  private boolean repeats(Plan own, Supplier<List<Expr>> key) {
    Plan whole = Inliner.inline(own, table -> planOf(table, any -> true));
    KeyProof proof =
        new KeyProof(
            table -> plans.project().nodeOf(table).filter(StreamedSources::isStreamed).isPresent());
    // A key is only read where it matters, so that a rollup needs none that can be.
    return proof.repeats(whole, List.of())
        && proof.repeats(
            whole,
            Rewrites.substitute(key.get(), whole.outputs().stream().map(Slot::ref).toList()));
  }

  /**
   * dbt's way to replace whole days: delete+insert, with the day that is filtered on as the key.
   */
  private boolean replacesDays(Plan own, Optional<Version> version) {
    if (model.config().strategy() != Strategy.DELETE_INSERT || version.isEmpty()) {
      return false;
    }
    Lineage lineage = new Lineage(own);
    List<Expr> key = Rewrites.substitute(key(own), own.outputs().stream().map(Slot::ref).toList());
    return key.size() == 1
        && key.get(0).type().hasDate()
        && positional(lineage, lineage.resolve(key.get(0))).equals(version);
  }

  /** The key, over the positions of the model's columns. */
  private List<Expr> key(Plan own) {
    List<Column> columns = own.columns();
    List<Expr> key = new ArrayList<>();
    for (String given : model.config().uniqueKey()) {
      for (String part : given.contains("(") ? new String[] {given} : given.split(",", -1)) {
        Expr value =
            columns.stream()
                .filter(column -> column.name().equalsIgnoreCase(part.strip()))
                .findFirst()
                .<Expr>map(column -> new ColumnRef(columns.indexOf(column), column.type()))
                .orElseGet(() -> expression(part, columns));
        key.add(Functions.asKey(plans.project().dialect(), value));
      }
    }
    return key;
  }

  private Expr expression(String sql, List<Column> columns) {
    try {
      return SqlCompiler.expression(
          SqlText.of(sql, "unique_key"),
          plans.project().dialect(),
          List.of(new SqlCompiler.NamedColumns(model.table().name(), columns)),
          plans.tables());
    } catch (AccrueException e) {
      throw new AccrueException(
          ErrorCode.MODEL_SETTINGS,
          model.config().values().location("unique_key"),
          "the unique_key of " + model + " can't be read: " + e.diagnostic().reason());
    }
  }

  /** What the first condition that only an incremental run has requires to be large. */
  private Optional<Version> version(Plan own) {
    Plan incremental;
    try {
      incremental = plans.incrementalPlan(model);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      return Optional.empty();
    }
    Lineage lineage = new Lineage(incremental);
    Set<Expr> always = Plans.expressions(own).map(Lineage::shape).collect(Collectors.toSet());
    return Plans.expressions(incremental)
        .filter(expr -> !always.contains(Lineage.shape(expr)))
        .flatMap(
            expr ->
                expr instanceof Call call && call.function().matches("[<>]=?")
                    ? Stream.of(call.arguments().get(call.function().startsWith(">") ? 0 : 1))
                    : Stream.empty())
        .flatMap(value -> positional(lineage, lineage.resolve(value)).stream())
        .filter(version -> !version.table().equals(model.table()))
        .findFirst();
  }

  private static Optional<Version> positional(Lineage lineage, Expr value) {
    List<Origin> origins = lineage.origins(value);
    List<ColumnRef> columns = origins.stream().map(origin -> origin.column().ref()).toList();
    if (origins.stream().map(Origin::table).distinct().count() != 1
        || !Rewrites.builtFrom(value, columns)) {
      return Optional.empty();
    }
    return Optional.of(
        new Version(
            origins.get(0).table(),
            Rewrites.columns(
                value,
                column ->
                    new ColumnRef(
                        origins.get(columns.indexOf(column)).position(), column.type()))));
  }

  private static Optional<Expr> valueOf(Version version, Plan.Scan scan) {
    return scan.table().equals(version.table())
        ? Optional.of(
            Rewrites.substitute(version.value(), scan.outputs().stream().map(Slot::ref).toList()))
        : Optional.empty();
  }

  /** The source's own, or that column where a table in between has kept its name. */
  private Optional<Expr> eventTime(Plan.Scan scan) {
    return plans.project().nodeOf(scan.table()).stream()
        .filter(node -> StreamedSources.isStreamed(node) || plans.belowStream().contains(node))
        .flatMap(node -> Lists.reverse(plans.upstream(node, any -> true)).stream())
        .flatMap(node -> Stream.ofNullable(node.config().eventTime()))
        .flatMap(name -> column(scan, name).stream())
        .findFirst();
  }

  private static Optional<Expr> column(Plan.Scan scan, String name) {
    return scan.outputs().stream()
        .filter(slot -> slot.name().equalsIgnoreCase(name))
        .findFirst()
        .map(Slot::ref);
  }

  private static Plan carry(Plan rows, String name, Function<Plan.Scan, Optional<Expr>> value) {
    return Carry.up(
            rows,
            name,
            new Slots(rows),
            node ->
                node instanceof Plan.Scan scan
                    ? value.apply(scan).map(found -> new Found(scan, found))
                    : Optional.empty())
        .orElse(rows);
  }

  private Plan withPlaces(Plan node, Slots slots) {
    if (node instanceof Plan.Scan scan
        && plans.project().nodeOf(scan.table()).filter(StreamedSources::isStreamed).isPresent()) {
      List<Slot> outputs = new ArrayList<>(scan.outputs());
      StreamedSource.PLACE_COLUMNS.forEach(c -> outputs.add(slots.slot(c.name(), c.type())));
      return new Plan.Scan(scan.table(), scan.alias(), outputs, scan.location());
    }
    return Trees.map(node, input -> withPlaces(input, slots), expr -> expr);
  }

  /** Copies of a row have one key, so the pick drops them too, and knows when each came. */
  private static Plan withoutDistinct(Plan node) {
    if (node instanceof Select select) {
      Select all =
          new Select(
              select.from(),
              select.where(),
              select.groupBy(),
              select.having(),
              select.qualify(),
              select.distinct() && select.limit() != null,
              select.items(),
              select.orderBy(),
              select.limit(),
              select.location());
      return Trees.isRowByRow(all) ? Trees.map(all, UniqueKey::withoutDistinct, e -> e) : all;
    }
    if (node instanceof Plan.SetOperation set) {
      return set.kind() != Plan.SetOperation.Kind.UNION
          ? set
          : new Plan.SetOperation(
              set.kind(),
              true,
              set.inputs().stream().map(UniqueKey::withoutDistinct).toList(),
              set.outputs(),
              set.location());
    }
    return Trees.map(node, UniqueKey::withoutDistinct, expr -> expr);
  }

  /** A plain table of events is computed too, since it doesn't hold their places. */
  private boolean showsItsEvents(Node node) {
    Materialization kind = node.config().materialization();
    if (kind != Materialization.TABLE) {
      return kind == Materialization.VIEW;
    }
    Optional<Plan> plan = plans.plan(node);
    return plan.isPresent()
        && !plans.variesByRun(node)
        && new ModelSettings(node).departure(plan.get()).isEmpty()
        && Plans.nodes(plan.get()).stream()
            .allMatch(each -> !(each instanceof Select select) || Trees.isRowByRow(select))
        && Plans.expressions(plan.get())
            .noneMatch(
                e -> e instanceof Call c && (Functions.isVolatile(c) || Functions.readsClock(c)))
        && repeats(plan.get(), List::of);
  }

  private Optional<Plan> planOf(TableName table, Predicate<Node> inlined) {
    return plans
        .project()
        .nodeOf(table)
        .filter(node -> !node.equals(model))
        .filter(
            node ->
                node.isEphemeral() || (plans.belowStream().contains(node) && inlined.test(node)))
        .flatMap(node -> latestRows(plans, node).or(() -> plans.plan(node)))
        .filter(plan -> Plans.scans(plan).stream().noneMatch(scan -> scan.table().equals(table)));
  }
}
