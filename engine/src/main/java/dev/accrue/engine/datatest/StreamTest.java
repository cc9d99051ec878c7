package dev.accrue.engine.datatest;

import com.google.common.collect.Streams;
import com.google.common.graph.Traverser;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.model.Rewrites;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.workspace.Workspace;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A data test of a model that events change.
 *
 * @param tables those that it reads, through any views
 * @param rowByRow the one table whose rows each pass or fail by themselves, with the columns that
 *     decide; null if the test needs all rows
 */
record StreamTest(Node test, Node model, List<Node> tables, @Nullable TableSpec rowByRow) {
  /** None with {@code test_interval: never}; and none that has {@code stream: false}. */
  static List<StreamTest> of(Workspace workspace) {
    Project project = workspace.project();
    if (project.settings().testInterval().isEmpty()) {
      return List.of();
    }
    Set<Node> fed =
        project.downstream(project.nodes().stream().filter(StreamedSources::isStreamed).toList());
    List<StreamTest> tests = new ArrayList<>();
    for (Node test : project.nodes(Node.Kind.TEST)) {
      List<Node> changing = project.parents(test).stream().filter(fed::contains).toList();
      Node model =
          changing.stream()
              .filter(parent -> parent.kind() == Node.Kind.MODEL)
              .findFirst()
              .orElse(null);
      if (model != null && test.config().accrue().flag("stream", true)) {
        Node tested = test.check() == null ? model : project.node(test.check().attachedTo());
        tests.add(
            new StreamTest(
                test,
                tested,
                tablesRead(project, test),
                changing.equals(List.of(tested)) ? rowByRow(workspace, test, model) : null));
      }
    }
    return tests;
  }

  private static boolean isComputedWhenRead(Node node) {
    return node.isEphemeral()
        || (node.kind() == Node.Kind.MODEL
            && node.config().materialization() == Materialization.VIEW);
  }

  private static List<Node> tablesRead(Project project, Node test) {
    Traverser<Node> inputs =
        Traverser.forGraph(
            node ->
                node.equals(test) || isComputedWhenRead(node) ? project.parents(node) : List.of());
    return Streams.stream(inputs.breadthFirst(test))
        .skip(1)
        .filter(node -> !isComputedWhenRead(node))
        .toList();
  }

  private static @Nullable TableSpec rowByRow(Workspace workspace, Node test, Node model) {
    // BigQuery would bill each commit's copy of its rows as much as a test of a whole column.
    if (isComputedWhenRead(model)
        || workspace.project().target().dialect().has(Capability.BILLS_BYTES)) {
      return null;
    }
    try {
      SqlText sql = workspace.project().render(test, false, WarehouseAccess.NONE);
      Plan plan =
          SqlCompiler.plan(sql, workspace.project().dialect(), workspace.compiled().tables());
      boolean isOneScan =
          Plans.scans(plan).stream().filter(scan -> scan.table().equals(model.table())).count()
              == 1;
      Node.Check check = test.check();
      // These two group or join, and still find nothing in a table unless they do in one of its
      // rows.
      boolean isKnown =
          check != null
              && check.attachedTo().equals(model.id())
              && Set.of("accepted_values", "relationships").contains(check.test());
      boolean isTimeless =
          Plans.expressions(plan)
                  .noneMatch(expr -> Rewrites.readsClock(expr) || Rewrites.isVolatile(expr))
              && !workspace.project().variesByRun(test, WarehouseAccess.NONE);
      List<Column> columns =
          workspace.compiled().columns(model.name()).stream()
              .filter(
                  column ->
                      Pattern.compile("(?i)(?<!\\w)" + Pattern.quote(column.name()) + "(?!\\w)")
                          .matcher(sql.text())
                          .find())
              .toList();
      // A whole row as one value reads columns that the SQL doesn't name.
      boolean namesItsColumns =
          Plans.expressions(plan)
              .flatMap(expr -> expr.find(Expr.Call.class).stream())
              .noneMatch(call -> call.function().equals("struct"));
      return isOneScan
              && namesItsColumns
              && isTimeless
              && (isKnown || onlyFilters(plan))
              && !columns.isEmpty()
              && columns.stream().allMatch(column -> Rewrites.canBeKey(column.type()))
          ? new TableSpec(model.table(), columns, Layout.NONE)
          : null;
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException unreadable) {
      return null;
    }
  }

  private static boolean onlyFilters(Plan plan) {
    if (plan instanceof Select select) {
      return select.groupBy() == null
          && select.limit() == null
          && select.from() != null
          && onlyFilters(select.from())
          && select.expressions().stream()
              .allMatch(
                  expr ->
                      expr.find(Expr.WindowCall.class).isEmpty()
                          && Plans.subqueries(expr).isEmpty());
    }
    return plan instanceof Plan.Scan
        || ((plan instanceof Plan.Derived || plan instanceof Plan.CteScan)
            && onlyFilters(plan.inputs().get(0)));
  }
}
