package dev.accrue.engine.materialize;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.Strategy;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Work;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Builds models and seeds as dbt would: hooks, the materialization, then grants. */
public final class ModelRunner {
  /** Hears of the SQL that a build renders and runs. */
  public interface Log {
    /** The SELECT in the project's dialect. */
    default void compiled(String select) {}

    default void statement(String sql) {}
  }

  /** Makes a build's changes to the model's table, for a caller that must fence them. */
  public interface Commits {
    Work replace(Definition.Table table);

    Work transact(List<String> statements);
  }

  private final Workspace workspace;
  private @Nullable Commits commits;
  private final Project project;
  private final BatchWindow window;
  private final Log log;

  public ModelRunner(Workspace workspace) {
    this(workspace, workspace.project(), BatchWindow.RECENT, new Log() {});
  }

  /** With the project as one command's run sees it. */
  public ModelRunner(Workspace workspace, Project project, BatchWindow window, Log log) {
    this.workspace = workspace;
    this.project = project;
    this.window = window;
    this.log = log;
  }

  public ModelRunner(Workspace workspace, Commits commits) {
    this(workspace);
    this.commits = commits;
  }

  /**
   * Builds a model or a seed. The model's own {@code full_refresh} beats the argument, unless a job
   * finds its table empty and so has no history to lose.
   */
  public Work run(Node node, boolean fullRefresh) {
    if (node.kind() == Node.Kind.SEED) {
      return around(node, () -> Seeds.load(workspace, node));
    }
    NodeConfig config = node.config();
    Mapping values = config.values();
    if (!values.text("sql_header", "").isBlank()) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED, values.location("sql_header"), "sql_header is not supported")
          .withHelp("create permanent functions in a pre_hook instead");
    }
    Build build = new Build(workspace, project, node, log, commits);
    // A filter by the table's own newest row would keep a job's empty table empty for good.
    boolean refresh =
        config.fullRefresh().orElse(fullRefresh)
            || (fullRefresh && commits != null && build.findsEmptyTable());
    return switch (config.materialization()) {
      case VIEW, TABLE -> around(node, build::whole);
      case MATERIALIZED_VIEW -> around(node, () -> new MaterializedViews(build).update(refresh));
      case INCREMENTAL -> {
        boolean adds =
            !refresh
                && build
                    .existing()
                    .filter(table -> table.kind() == TableInfo.Kind.TABLE)
                    .isPresent();
        yield around(
            node,
            adds,
            false,
            () -> {
              if (config.strategy() == Strategy.MICROBATCH) {
                return new Microbatch(build, window).run(adds);
              }
              return adds
                  ? new Increment(build).add(build.compile(true, null), null)
                  : build.whole();
            });
      }
      case EPHEMERAL -> Work.NONE;
      case CUSTOM ->
          throw new AccrueException(
              ErrorCode.UNSUPPORTED,
              values.location("materialized"),
              "the materialization '" + values.text("materialized") + "' is not supported");
    };
  }

  /** Makes the model's table anew from a SELECT for the target, with its hooks and grants. */
  public Work rebuild(Node model, String select) {
    Definition table = new Definition.Table(select, model.config().layout());
    return around(
        model,
        false,
        true,
        () -> new Build(workspace, project, model, log, commits).replace(model.table(), table));
  }

  /**
   * Gives a table that the stream writes its grants, indexes and descriptions, and runs its
   * post-hooks if it was just built. A failure leaves the rows right, so it is reported and stops
   * nothing.
   */
  public void finish(Node model, boolean justBuilt) {
    try {
      Finishing.apply(
          workspace, model, true, new Build(workspace, project, model, log, commits)::execute);
      if (justBuilt) {
        project.runHooks(model, "post_hook", false, workspace.templateAccess());
      }
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      workspace.reporter().error(e.at(model.location()).diagnostic());
    }
  }

  /** Runs a job that builds the node's table between its hooks, and gives the table its grants. */
  public Work around(Node node, Supplier<Work> job) {
    return around(node, false, false, job);
  }

  private Work around(Node node, boolean incremental, boolean streamed, Supplier<Work> job) {
    try {
      project.runHooks(node, "pre_hook", incremental, workspace.templateAccess());
      Work work = job.get();
      Finishing.apply(
          workspace, node, streamed, new Build(workspace, project, node, log, commits)::execute);
      project.runHooks(node, "post_hook", incremental, workspace.templateAccess());
      return work;
    } catch (AccrueException e) {
      throw e.at(node.location());
    }
  }

  /**
   * The statements of the model's usual run, for reading. An incremental model is taken to exist.
   */
  public List<String> preview(Node model) {
    return new Build(workspace, project, model, log, commits).preview();
  }
}
