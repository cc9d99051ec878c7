package dev.accrue.compiler.reference;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.StoredValues;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.rewrite.Trees;
import dev.accrue.compiler.rewrite.UniqueKey;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.compiler.write.TableMentions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A model's plain SELECT as the judge of its table. Each model in it keeps the text that its author
 * wrote wherever the target runs that dialect, so that Accrue's compiler doesn't judge itself.
 */
public final class ReferenceSql {
  /** SQL leaves these answers open, and Accrue settles each in a way of its own. */
  private static final Set<String> SETTLED = Set.of("min_by", "max_by", "approx_distinct");

  private static final Pattern ANY_VALUE = Pattern.compile("(?i)\\bany_value\\b");
  private static final Pattern END = Pattern.compile(";\\s*\\z");

  private final ModelPlans plans;
  private final Dialect target;
  private final List<Node> chain;
  private final Function<TableName, String> relation;

  /**
   * @param inlined the models above it that are computed rather than read
   * @param relation what stands for each table that is read: a quoted name or a query in
   *     parentheses. That of a streamed source has the events' places
   */
  public ReferenceSql(
      ModelPlans plans, Node model, Predicate<Node> inlined, Function<TableName, String> relation) {
    this.plans = plans;
    this.relation = relation;
    target = plans.project().target().dialect();
    chain = plans.chain(model, inlined);
  }

  /** Whether neither the clock nor chance has a part in its rows. */
  public boolean isSteady() {
    return chain.stream()
        .allMatch(
            node ->
                !plans.variesByRun(node) && plans.plan(node).filter(Trees::isSteady).isPresent());
  }

  /** Whether it has an order in which rows may tie. */
  public boolean mayHaveTies() {
    return chain.stream().map(this::plan).anyMatch(Ties::mayDecide);
  }

  /** Its rows, with ties as the warehouse happens to break them. */
  public String select() {
    return write(null);
  }

  public String select(Ties ties) {
    return write(ties);
  }

  private String write(@Nullable Ties ties) {
    Map<TableName, String> names = new HashMap<>();
    Function<TableName, String> tables =
        table -> names.containsKey(table) ? names.get(table) : relation.apply(table);
    List<String> ctes = new ArrayList<>();
    String last = "";
    for (Node node : chain) {
      String sql =
          Optional.of(node)
              .filter(own -> ties == null)
              .flatMap(own -> ownText(own, tables))
              .orElseGet(
                  () ->
                      plans
                          .collation()
                          .apply(
                              SqlWriter.write(
                                  ties == null ? plan(node) : ties.brokenIn(plan(node)),
                                  target,
                                  tables)));
      last = "_accrue_model_" + ctes.size();
      ctes.add(last + " as (\n" + sql + "\n)");
      names.put(node.table(), last);
    }
    return "with " + String.join(",\n", ctes) + "\nselect * from " + last;
  }

  /** A {@code unique_key} is part of a model's meaning, and not of its text. */
  private Plan plan(Node node) {
    return UniqueKey.latestRows(plans, node)
        .or(() -> plans.plan(node))
        .orElseThrow(() -> plans.failure(node));
  }

  private Optional<String> ownText(Node node, Function<TableName, String> tables) {
    Plan plan = plan(node);
    String text = END.matcher(plans.render(node, false).text()).replaceFirst("");
    if (plans.project().dialect() != target
        || UniqueKey.latestRows(plans, node).isPresent()
        || new StoredValues(plans).dependsOnTypes(plan)
        || ANY_VALUE.matcher(text).find()
        || Plans.expressions(plan)
            .anyMatch(
                expr ->
                    expr instanceof Expr.AggregateCall call && SETTLED.contains(call.function()))) {
      return Optional.empty();
    }
    for (TableName table : Plans.scans(plan).stream().map(Plan.Scan::table).distinct().toList()) {
      String name = target.quote(table);
      Optional<Node> source = plans.project().nodeOf(table).filter(StreamedSources::isStreamed);
      if (source.isEmpty() && tables.apply(table).equals(name)) {
        continue;
      }
      if (!text.contains(name) || source.filter(Node::isWildcard).isPresent()) {
        return Optional.empty();
      }
      // Its text may say `*`, and it doesn't see the events' places.
      String columns =
          source
              .map(
                  events ->
                      plans.sources().of(events).columns().stream()
                          .map(column -> target.quote(column.name()))
                          .collect(Collectors.joining(", ")))
              .orElse("*");
      text =
          TableMentions.replace(
              text,
              target,
              table,
              "(select " + columns + " from " + tables.apply(table) + " as whole)");
    }
    return Optional.of(text);
  }
}
