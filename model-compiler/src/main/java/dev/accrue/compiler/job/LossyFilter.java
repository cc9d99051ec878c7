package dev.accrue.compiler.job;

import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.ModelSettings;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.plan.Clause;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.rewrite.Lineage;
import dev.accrue.compiler.rewrite.Lineage.Origin;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds an {@code is_incremental()} filter under which {@code run} can lose rows for good. */
public final class LossyFilter {
  /** Names of columns that say when a row arrived. No row is late by its own arrival. */
  private static final Pattern ARRIVAL =
      Pattern.compile(
          "(?i)load|ingest|sync|insert|updat|modif|extract|etl|import|arriv|receiv|process|emit|batch|_partition");

  private static final String REMEDY =
      "pick the groups that newly loaded rows touch, and recompute those whole";

  private final ModelPlans plans;
  private final Node model;
  private final Plan plan;
  private final Lineage lineage;
  private final Set<Expr> plainConditions;
  private final Set<Cte> visited = new HashSet<>();

  private LossyFilter(ModelPlans plans, Node model, Plan plain, Plan incremental) {
    this.plans = plans;
    this.model = model;
    plan = incremental;
    plainConditions = Plans.expressions(plain).map(Lineage::shape).collect(Collectors.toSet());
    lineage = new Lineage(plan);
  }

  /** The warning for a model, if it needs one. SQL that can't be analysed gets none. */
  public static Optional<Diagnostic> find(ModelPlans plans, Node model) {
    if (!new ModelSettings(model).isIncremental()) {
      return Optional.empty();
    }
    try {
      if (plans.render(model, true).text().equals(plans.render(model, false).text())) {
        return Optional.empty();
      }
      return plans
          .plan(model)
          .map(plain -> new LossyFilter(plans, model, plain, plans.incrementalPlan(model)))
          .flatMap(filter -> filter.visit(filter.plan, null));
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      return Optional.empty();
    }
  }

  /**
   * @param totals the nearest SELECT above that adds this node's rows up
   */
  private Optional<Diagnostic> visit(Plan node, @Nullable Select totals) {
    if (node instanceof Plan.CteScan scan && !visited.add(scan.cte())) {
      return Optional.empty();
    }
    Select own = node instanceof Select select && select.groupBy() != null ? select : totals;
    Clause where = node instanceof Select select ? select.where() : null;
    Stream<Diagnostic> here =
        where == null
            ? Stream.empty()
            : Exprs.conjuncts(where.expr()).stream()
                .flatMap(condition -> check(condition, own, where).stream());
    return Stream.of(
            here,
            node.inputs().stream().flatMap(input -> visit(input, own).stream()),
            Inlined.subqueries(node).stream().flatMap(subquery -> visit(subquery, null).stream()))
        .flatMap(Function.identity())
        .findFirst();
  }

  private Optional<Diagnostic> check(Expr condition, @Nullable Select totals, Clause where) {
    if (!(condition instanceof Call call)
        || call.arguments().size() < 2
        || plainConditions.contains(Lineage.shape(call))) {
      return Optional.empty();
    }
    boolean flipped = call.function().startsWith("<") && !call.function().equals("<>");
    if (!flipped && !Set.of(">", ">=", "=", "in", "between").contains(call.function())) {
      return Optional.empty();
    }
    Expr value = resolve(call.arguments().get(flipped ? 1 : 0));
    Expr bound = resolve(call.arguments().get(flipped ? 0 : 1));
    boolean isHighWater = bound.find(AggregateCall.class).stream().anyMatch(this::isOwnMaximum);
    List<Origin> times = origins(value).stream().filter(origin -> !isOwn(origin)).toList();
    if (times.isEmpty()
        || !(isHighWater || (Rewrites.readsClock(bound) && origins(bound).isEmpty()))) {
      return Optional.empty();
    }
    List<Expr> keys =
        totals == null
            ? List.of()
            : requireNonNull(totals.groupBy()).keys().stream().map(this::resolve).toList();
    boolean inKeys = keys.stream().anyMatch(key -> !Collections.disjoint(origins(key), times));
    boolean looksBack =
        bound.find(Call.class).stream()
            .anyMatch(part -> !Set.of("cast", "coalesce").contains(part.function()));
    if (totals != null && !inKeys && replacesTotals(totals)) {
      return warn("replaces a group's totals with those of its new rows alone", REMEDY, where);
    }
    if (times.stream().allMatch(this::isArrival)
        || times.stream().noneMatch(time -> time.column().type().hasDate())) {
      return Optional.empty();
    }
    if (isHighWater
        && !looksBack
        && call.function().length() == 1
        && totals != null
        && Rewrites.builtFrom(value, keys)) {
      return warn(
          "never revisits the newest period, so rows that complete it are lost",
          "use >= with a unique_key, or " + REMEDY,
          where);
    }
    if (looksBack) {
      return warn(
          "drops rows that arrive after its look-back window",
          "filter on a load time; for totals, " + REMEDY,
          where);
    }
    return inKeys || times.stream().anyMatch(this::isEventTime)
        ? warn(
            "drops rows that are older than the newest one seen",
            "filter on a load time; for totals, " + REMEDY,
            where)
        : Optional.empty();
  }

  /** A model that joins or unions its own table may well add the old totals back. */
  private boolean replacesTotals(Select totals) {
    boolean replaces =
        new ModelSettings(model).overwritesPartitions()
            || (model.config().strategy() != Strategy.APPEND
                && !model.config().uniqueKey().isEmpty());
    return replaces
        && totals.expressions().stream()
            .flatMap(expr -> expr.find(AggregateCall.class).stream())
            .anyMatch(call -> call.function().equals("count") || call.function().equals("sum"))
        && Plans.nodes(plan).stream()
            .filter(node -> node instanceof Plan.Join || node instanceof Plan.SetOperation)
            .flatMap(node -> node.inputs().stream())
            .flatMap(input -> input.outputs().stream())
            .map(slot -> resolve(slot.ref()))
            .noneMatch(
                column ->
                    column instanceof ColumnRef && origins(column).stream().anyMatch(this::isOwn));
  }

  private Optional<Diagnostic> warn(String effect, String help, Clause where) {
    return Optional.of(
        new Diagnostic(
            "under `run`, the is_incremental() filter of " + model + " " + effect,
            where.location(),
            help));
  }

  private Expr resolve(Expr expr) {
    return lineage.resolve(expr);
  }

  private List<Origin> origins(Expr resolved) {
    return lineage.origins(resolved);
  }

  private boolean isOwnMaximum(AggregateCall call) {
    return call.function().equals("max") && origins(call).stream().anyMatch(this::isOwn);
  }

  private boolean isOwn(Origin origin) {
    return origin.table().equals(model.table());
  }

  private boolean isArrival(Origin origin) {
    String name = origin.column().name();
    return !isEventTime(origin)
        && (ARRIVAL.matcher(name).find()
            || declared(
                origin,
                node ->
                    node.config()
                        .values()
                        .text("loaded_at_field", node.properties().text("loaded_at_field", ""))));
  }

  private boolean isEventTime(Origin origin) {
    return declared(origin, node -> String.valueOf(node.config().eventTime()));
  }

  /** Whether the table, or one above it, gives a column of this name a role. */
  private boolean declared(Origin origin, Function<Node, String> role) {
    return plans.project().nodeOf(origin.table()).stream()
        .flatMap(node -> plans.upstream(node, any -> true).stream())
        .anyMatch(node -> role.apply(node).equalsIgnoreCase(origin.column().name()));
  }
}
