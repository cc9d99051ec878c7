package dev.accrue.engine.diff;

import dev.accrue.compiler.Placement;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.project.Invocation;
import dev.accrue.compiler.project.Materialization;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.Target;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.materialize.Seeds;
import dev.accrue.engine.stream.Generations;
import dev.accrue.engine.workspace.Services;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.Warehouse;
import java.time.LocalDate;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Builds what a change alters in the developer's schema, and compares it with the old version. */
public final class Diff {
  /**
   * What to compare.
   *
   * @param base the project as production runs it, with production's target
   * @param since inputs with an {@code event_time} are read from this day on
   * @param samples how many added, removed and changed rows of each model are shown
   * @param dryRun whether only to say what would be built
   */
  public record Request(
      ProjectOptions base, @Nullable LocalDate since, int samples, boolean dryRun) {}

  private final Workspace developer;
  private final Warehouse warehouse;
  private final Request request;
  private final Version before;
  private final Version after;
  private final Map<Node, String> changed;
  private final Set<Node> failed = new HashSet<>();

  public Diff(Workspace developer, Services services, Request request) {
    this.developer = developer;
    this.request = request;
    warehouse = developer.warehouse();
    Invocation invocation = Invocation.now();
    ProjectOptions own = developer.options();
    before = new Version(developer, services, request.base(), invocation);
    after =
        new Version(
            developer,
            services,
            new ProjectOptions(
                own.dir(),
                own.profilesDir(),
                request.base().target(),
                own.vars(),
                own.environment()),
            invocation);
    requireSameDatabase(developer.project().target(), after.project().target());
    changed = Changes.between(before, after);
  }

  /** The changed nodes, parents first, and then the removed ones. */
  public List<ModelDiff> run() {
    List<ModelDiff> diffs = new ArrayList<>();
    if (request.dryRun() || changed.isEmpty()) {
      changed
          .keySet()
          .forEach(node -> diffs.add(result(node, null, null, "this is a dry run", null)));
    } else {
      requireOwnTables();
      try (Scratch scratch = new Scratch(warehouse, developer.controlSchema())) {
        Inputs inputs = new Inputs(warehouse, scratch, List.of(before, after), request.since());
        changed.keySet().forEach(node -> diffs.add(attempt(node, inputs, scratch)));
        if (request.since() != null && !inputs.anyIsCut()) {
          developer
              .reporter()
              .warn(
                  new Diagnostic(
                      "--since has left nothing out: no input has an event_time", null, null));
        }
      }
    }
    before.project().nodes().stream()
        .filter(node -> Changes.hasRows(node) && after.find(node).isEmpty())
        .forEach(
            node ->
                diffs.add(
                    new ModelDiff(
                        node.name(),
                        "removed",
                        null,
                        List.of(),
                        null,
                        null,
                        "its table stays until it is dropped",
                        null)));
    return diffs;
  }

  private static void requireSameDatabase(Target own, Target production) {
    Function<Target, Optional<Object>> database =
        target ->
            Stream.of("database", "dbname", "path")
                .map(target.settings()::get)
                .filter(Objects::nonNull)
                .findFirst();
    if (own.name().equals(production.name())) {
      throw new AccrueException(
              ErrorCode.DIFF, "diff would build in production's own target, " + own.name())
          .withHelp("name your own with --target, and production's with --against");
    } else if (Target.LOCAL_FILE.equals(production.settings().get("path"))) {
      throw new AccrueException(
              ErrorCode.DIFF,
              "each copy of a project has its own "
                  + Target.LOCAL_FILE
                  + ", so it can't be production")
          .withHelp("name production's target with --against");
    } else if (own.dialect() != production.dialect()
        || (!own.dialect().has(Capability.CROSS_DATABASE_QUERIES)
            && !database.apply(own).equals(database.apply(production)))) {
      throw new AccrueException(
              ErrorCode.DIFF, "the target " + own + " can't read the tables of " + production)
          .withHelp("use a target in production's database, with a schema of its own");
    }
  }

  private void requireOwnTables() {
    Set<String> streamed = new HashSet<>();
    if (!developer.streamSettings().isEmpty()) {
      streamed.addAll(Generations.ownedModels(developer));
      streamed.addAll(new Jobs(developer).ownedModels());
    }
    if (developer.project().target().schema().equalsIgnoreCase(after.project().target().schema())
        && isOneDatabase()) {
      throw new AccrueException(
              ErrorCode.DIFF,
              "the target " + developer.project().target() + " has production's schema")
          .withHelp("give it a schema of its own");
    }
    for (Node node : changed.keySet()) {
      Optional<Node> own = own(node).filter(Diff::isBuilt).filter(each -> !each.isEphemeral());
      TableName table = own.map(Node::table).orElse(null);
      if (table != null
          && (before.project().nodeOf(table).isPresent()
              || after.project().nodeOf(table).isPresent())) {
        throw new AccrueException(
                ErrorCode.DIFF,
                node.location(),
                node + " would be built as " + table + ", which is production's")
            .withHelp("make generate_schema_name give each target its own schemas");
      } else if (table != null && streamed.contains(node.name())) {
        throw new AccrueException(
                ErrorCode.DIFF, node.location(), "a stream of this target maintains " + table)
            .withHelp("use a target that doesn't stream");
      }
    }
  }

  /** On BigQuery the two targets may be two projects. */
  private boolean isOneDatabase() {
    return Stream.of("project", "database")
        .allMatch(
            key ->
                Objects.equals(
                    developer.project().target().settings().get(key),
                    after.project().target().settings().get(key)));
  }

  private Optional<Node> own(Node node) {
    return developer.project().nodes().stream().filter(node::equals).findFirst();
  }

  private static boolean isBuilt(Node node) {
    return node.kind() == Node.Kind.SEED
        || (node.kind() == Node.Kind.MODEL
            && node.config().materialization() != Materialization.CUSTOM);
  }

  private ModelDiff attempt(Node node, Inputs inputs, Scratch scratch) {
    Optional<Node> cause =
        after.project().parents(node).stream().filter(failed::contains).findFirst();
    if (cause.isPresent()) {
      failed.add(node);
      return result(node, null, null, cause.get() + " wasn't built", null);
    } else if (!isBuilt(node)) {
      return result(
          node,
          null,
          null,
          "it is no SQL model or seed; the models below read production's table",
          null);
    }
    try {
      return compare(node, inputs, scratch);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      failed.add(node);
      return result(node, null, null, null, e.at(node.location()).diagnostic().toString());
    }
  }

  private ModelDiff compare(Node node, Inputs inputs, Scratch scratch) {
    TableName built = buildNew(node, inputs, scratch);
    after.readInstead(node.table(), built);
    TableName old;
    try {
      old = buildOld(node, inputs, scratch);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      // The change may be what mends it.
      return result(node, built, null, "its old version fails: " + e.diagnostic().reason(), null);
    }
    if (node.isEphemeral()) {
      return result(node, null, null, "it is ephemeral, so it has no table", null);
    }
    if (old == null) {
      old = scratch.view("select * from " + warehouse.dialect().quote(built) + " where false");
    }
    return result(
        node,
        built,
        new TableComparison(warehouse, old, built)
            .compare(RowKey.candidates(after, node), request.samples()),
        null,
        null);
  }

  private TableName buildNew(Node node, Inputs inputs, Scratch scratch) {
    fixInputs(after, node, inputs);
    Optional<Node> own = own(node);
    if (node.isEphemeral()) {
      return scratch.view(after.select(node));
    } else if (own.isEmpty()) {
      throw new AccrueException(
          ErrorCode.DIFF, node + " is disabled in the target " + developer.project().target());
    }
    developer.reporter().line("building " + node);
    if (node.kind() == Node.Kind.SEED) {
      Seeds.load(developer, own.get());
    } else {
      warehouse.replace(
          own.get().table(), new Definition.Table(after.select(node), Layout.NONE, false));
    }
    return own.get().table();
  }

  /** Null if there is no old version. */
  private @Nullable TableName buildOld(Node node, Inputs inputs, Scratch scratch) {
    Node old = before.find(node).orElse(null);
    if (old == null || old.kind() != Node.Kind.MODEL) {
      return old == null || warehouse.describe(old.table()).isEmpty() ? null : old.table();
    }
    fixInputs(before, old, inputs);
    TableName table =
        old.isEphemeral() ? scratch.view(before.select(old)) : scratch.table(before.select(old));
    before.readInstead(old.table(), table);
    return table;
  }

  private void fixInputs(Version version, Node node, Inputs inputs) {
    version.project().parents(node).stream()
        .filter(parent -> !changed.containsKey(parent))
        .forEach(parent -> inputs.fix(version, parent));
  }

  private ModelDiff result(
      Node node,
      @Nullable TableName table,
      ModelDiff.@Nullable Differences differences,
      @Nullable String notCompared,
      @Nullable String error) {
    List<ModelDiff.Input> reads =
        tablesRead(node)
            .map(
                input ->
                    warehouse
                        .describe(input.table())
                        .map(
                            found -> new ModelDiff.Input(input.name(), found.rows(), found.bytes()))
                        .orElse(new ModelDiff.Input(input.name(), 0, 0)))
            .toList();
    return new ModelDiff(
        node.name(),
        changed.getOrDefault(node, ""),
        job(node),
        reads,
        table == null ? null : table.toString(),
        differences,
        notCompared,
        error);
  }

  private Stream<Node> tablesRead(Node node) {
    Set<Node> seen = new LinkedHashSet<>();
    Deque<Node> pending = new ArrayDeque<>(after.project().parents(node));
    for (Node next; (next = pending.poll()) != null; ) {
      if (seen.add(next) && Inputs.isComputedWhenRead(next)) {
        pending.addAll(after.project().parents(next));
      }
    }
    return seen.stream().filter(input -> !Inputs.isComputedWhenRead(input));
  }

  private @Nullable String job(Node node) {
    try {
      Placement placement =
          node.kind() == Node.Kind.MODEL ? after.compiled().placement(node.name()) : null;
      return placement == null
          ? null
          : placement.runsIn() == Placement.RunsIn.STREAM ? "stream" : placement.job();
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      developer.reporter().warn(e.at(node.location()).diagnostic());
      return null;
    }
  }
}
