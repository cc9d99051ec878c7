package dev.accrue.compiler.project;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.context.Relation;
import dev.accrue.compiler.context.RelationColumn;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.jinja.Globals;
import dev.accrue.compiler.jinja.Macro;
import dev.accrue.compiler.jinja.Rendering;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.TextMethods;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The names that one node's templates see, and their rendering. For one thread. */
final class NodeContext implements Globals {
  private static final Pattern BARE_CALL =
      Pattern.compile("\\s*(env_var|ref|var|source|doc)\\s*\\(.+\\)\\s*");

  /** What differs between reading a project and rendering for use. */
  interface Surroundings {
    boolean executes();

    Invocation invocation();

    InstantSource clock();

    Relation resolve(Reference reference, Relation blank);

    Map<Object, Object> graph();

    default void configure(Mapping settings) {}

    default Overrides overrides() {
      return Overrides.NONE;
    }

    default @Nullable Period period() {
      return null;
    }

    /** The node that a generic test is attached to. */
    default Relation tested(String id, Relation blank) {
      return blank.named(TableName.of("schema", id), null);
    }
  }

  private final Setup setup;
  private final Surroundings around;
  private final Node node;
  private final Dialect dialect;
  private final boolean incremental;
  private final Relation blank;
  private final Globals base;
  private final Adapter adapter;
  private final Rendering rendering = new Rendering(this);
  private final Map<String, Object> known = new HashMap<>();

  NodeContext(
      Setup setup,
      Surroundings around,
      Node node,
      Dialect dialect,
      boolean incremental,
      WarehouseAccess warehouse) {
    this.setup = setup;
    this.around = around;
    this.node = node;
    this.dialect = dialect;
    this.incremental = incremental;
    blank = Relation.blank(setup.naming, dialect);
    base =
        new BaseContext(
            around.overrides().environment(setup.options.environment()),
            false,
            around.clock(),
            warehouse);
    adapter =
        new Adapter(
            blank, dialect, around.executes() ? warehouse : null, this::here, this::dispatch);
  }

  SqlText render(Template template) {
    return rendering.render(template);
  }

  /** The SQL of the node's own template, or else of its generic test. */
  SqlText body(@Nullable Template template) {
    Node.Check check = node.check();
    if (check == null) {
      if (template == null) {
        throw new AccrueException(ErrorCode.TEMPLATE, node.location(), "'" + node + "' has no SQL");
      }
      return render(template);
    }
    String name = check.test().replaceFirst("[^.]*$", "test_$0");
    Map<String, Object> arguments = new LinkedHashMap<>();
    check
        .arguments()
        .forEach(
            (key, value) ->
                arguments.put(
                    key,
                    key.equals("column_name") ? Values.of(value) : argument(Values.of(value))));
    Macro macro = setup.macros.find(name, node.packageName());
    if (macro == null && around.executes()) {
      String help = setup.macros.missing(name, node.packageName()).help().get();
      throw new AccrueException(
              ErrorCode.TEMPLATE,
              node.location(),
              "there is no generic test '" + check.test() + "'")
          .withHelp(help == null ? null : help.replace("'test_", "'"));
    }
    arguments.put(
        "model", callMacro("get_where_subquery", around.tested(check.attachedTo(), blank)));
    String sql = macro == null ? "" : Printer.str(call(macro, new Arguments(List.of(), arguments)));
    return new SqlText(sql, node.location().file(), List.of(node.location().line()));
  }

  /** A test's arguments may hold Jinja, or be a bare call such as {@code ref('customers')}. */
  private Object argument(Object value) {
    if (value instanceof List<?> list) {
      return new ArrayList<>(Lists.transform(list, this::argument));
    } else if (value instanceof Map) {
      return new LinkedHashMap<>(Maps.transformValues(Values.requireDict(value), this::argument));
    } else if (value instanceof String text) {
      String source = BARE_CALL.matcher(text).matches() ? "{{ " + text + " }}" : text;
      return Template.hasJinja(source)
          ? rendering.evaluate(Template.parse(source, node.location()))
          : text;
    }
    return value;
  }

  /** Calls {@code generate_schema_name} or one of its like. */
  String generateName(String part, @Nullable String custom) {
    Object name = callMacro("generate_" + part + "_name", Values.of(custom), model());
    String text = name == None.NONE ? "" : Printer.str(name).strip();
    if (text.isEmpty() && !part.equals("database")) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, node.location(), "generate_" + part + "_name gave an empty name");
    }
    return text.isEmpty() || text.equals("None") ? setup.naming.database() : text;
  }

  private Object callMacro(String name, Object... arguments) {
    return call(
        Objects.requireNonNull(setup.macros.find(name, node.packageName())),
        Arguments.of(arguments));
  }

  Object call(Macro macro, Arguments arguments) {
    try {
      return rendering.call(macro, arguments);
    } catch (AccrueException e) {
      throw e.at(node.location());
    }
  }

  private Invocable dispatch(String name, @Nullable String namespace) {
    return rendering.bind(setup.macros.dispatch(name, namespace, node.packageName(), dialect));
  }

  private Location here() {
    Location site = rendering.callSite();
    return site == null || site.file().equals(Template.BUILT_IN) ? node.location() : site;
  }

  @Override
  public @Nullable Object get(String name) {
    Object value = known.get(name);
    if (value == null) {
      Macro macro = setup.macros.find(name, node.packageName());
      value = around.overrides().apply(name, macro != null ? rendering.bind(macro) : builtIn(name));
      if (value != null) {
        known.put(name, value);
      }
    }
    return value;
  }

  private @Nullable Object builtIn(String name) {
    return switch (name) {
      case "this" -> blank.named(node.table(), null);
      case "execute" -> around.executes();
      case "target" -> setup.describeTarget(dialect);
      case "config" -> new ConfigObject(node.config(), around::configure, this::here);
      case "var" ->
          new Var(
              Stream.concat(
                      Stream.of(around.overrides().vars()), setup.vars(node.packageName()).stream())
                  .toList(),
              () -> rendering,
              around.executes());
      case "adapter" -> adapter;
      case "api" -> Values.dict("Relation", blank, "Column", new RelationColumn.Factory(dialect));
      case "model" -> model();
      case "graph" -> around.graph();
      case "database" -> setup.naming.databaseOf(node.table());
      case "schema" -> node.table().schema();
      case "project_name" -> setup.root().name();
      case "builtins" -> lookup(this::builtIn);
      case "context" -> lookup(this);
      case "flags", "invocation_args_dict" -> flags(name.equals("flags"));
      case "selected_resources" -> Values.of(around.invocation().selected());
      case "run_started_at" -> Values.of(runIdentity().startedAt());
      case "invocation_id" -> runIdentity().id().toString();
      case "ref" -> Invocable.of(a -> around.resolve(Reference.ref(a, here()), blank));
      case "source" -> Invocable.of(a -> around.resolve(Reference.source(a, here()), blank));
      case "is_incremental" -> Invocable.of(a -> incremental);
      case "should_full_refresh" ->
          Invocable.of(a -> node.config().fullRefresh().orElse(false) || refreshes());
      case "render" ->
          Invocable.of(a -> render(Template.parse(a.text(0, "string"), here())).text());
      case "store_result", "load_result" -> adapter.attribute(name);
      case "dbt" -> {
        Instance macros = Objects.requireNonNull(setup.macros.namespace(name, rendering));
        yield (Instance)
            key ->
                key.matches("is_incremental|should_full_refresh")
                    ? builtIn(key)
                    : macros.attribute(key);
      }
      default -> {
        Object given = around.invocation().variables().get(name);
        Object value = given != null ? Values.of(given) : base.get(name);
        yield value != null ? value : setup.macros.namespace(name, rendering);
      }
    };
  }

  /** Reads the clock, which is how a rendering is seen to depend on its run. */
  private Invocation runIdentity() {
    var unused = around.clock().instant();
    return around.invocation();
  }

  /** An incremental model's plain SELECT is its full refresh, however the template asks. */
  private boolean refreshes() {
    return node.config().materialization() == Materialization.INCREMENTAL
        ? !incremental && around.executes()
        : around.invocation().fullRefresh();
  }

  private Map<Object, Object> flags(boolean upperCase) {
    Map<Object, Object> flags = Values.dict();
    Values.dict(
            "which",
            around.invocation().command(),
            "full_refresh",
            refreshes(),
            "store_failures",
            false,
            "empty",
            false)
        .forEach(
            (key, value) -> flags.put(upperCase ? TextMethods.upper(key.toString()) : key, value));
    return flags;
  }

  private Object model() {
    return known.computeIfAbsent(
        "model",
        key -> {
          Map<Object, Object> model = NodeDescriptions.describe(node, setup);
          Period period = around.period();
          model.put(
              "batch",
              period == null
                  ? None.NONE
                  : Values.dict(
                      "id", period.id(),
                      "event_time_start", period.start().atZone(ZoneOffset.UTC),
                      "event_time_end", period.end().atZone(ZoneOffset.UTC)));
          return model;
        });
  }

  private static Instance lookup(Globals names) {
    return name ->
        name.equals("get")
            ? Invocable.of(
                a ->
                    Objects.requireNonNullElse(
                        names.get(a.text(0, "name")), a.get(1, "default", None.NONE)))
            : names.get(name);
  }

  @Override
  public Collection<String> names() {
    Set<String> names = setup.macros.names(node.packageName());
    names.addAll(base.names());
    names.addAll(
        List.of(
            "ref",
            "source",
            "config",
            "var",
            "this",
            "target",
            "adapter",
            "execute",
            "is_incremental"));
    return names;
  }

  @Override
  public boolean toleratesUndefined() {
    return !around.executes();
  }
}
