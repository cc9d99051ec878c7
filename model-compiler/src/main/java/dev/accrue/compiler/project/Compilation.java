package dev.accrue.compiler.project;

import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import dev.accrue.compiler.context.Relation;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.TableMentions;
import dev.accrue.compiler.yaml.Mapping;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One rendering for use: a node's SQL together with the ephemeral models that it draws in. */
final class Compilation {

  private static final Pattern LEADING_WITH =
      Pattern.compile("(?is)(?:\\s++|(?:--|#)[^\\n]*+|/\\*.*?\\*/)*+with\\b(?:\\s+recursive\\b)?");

  /** How the SQL is to be written. With no CTEs, an ephemeral model appears as its table. */
  record Style(Dialect dialect, boolean hasCtes, @Nullable Period period) {}

  private final LoadedProject project;
  private final Style style;
  private final Invocation invocation;
  private final InstantSource clock;
  private final WarehouseAccess warehouse;
  private final Set<Node> needed = new LinkedHashSet<>();
  private final Map<Node, Mapping.Builder> configs = new HashMap<>();
  private Overrides overrides = Overrides.NONE;

  Compilation(
      LoadedProject project,
      Style style,
      Invocation invocation,
      InstantSource clock,
      WarehouseAccess warehouse) {
    this.project = project;
    this.style = style;
    this.invocation = invocation;
    this.clock = clock;
    this.warehouse = warehouse;
  }

  NodeContext context(Node node, boolean incremental, boolean checksParents) {
    return new NodeContext(
        project.setup(),
        new Around(node, checksParents),
        node,
        style.dialect,
        incremental,
        warehouse);
  }

  SqlText select(Node node, boolean incremental) {
    return withCtes(alone(node, incremental));
  }

  /**
   * The model's SELECT with a query in the place of each input. Names are replaced once it is
   * rendered, so that its template can still look up the real tables' columns.
   */
  SqlText selectFrom(Node model, Map<Node, String> inputs, Overrides replaced) {
    overrides = replaced;
    SqlText sql = alone(model, replaced.isIncremental());
    String text = sql.text();
    for (Node input : inputs.keySet()) {
      text = text.replace(style.dialect.quote(input.table()), cte(input, blank()).render());
    }
    for (Node input : Iterables.concat(project.parents(model), List.of(model))) {
      // A name in a comment or in a string is not read.
      String name = style.dialect.quote(input.table());
      if (text.replaceAll("--.*", "").replace("'" + name + "'", "").contains(name)) {
        throw new AccrueException(
                ErrorCode.TEMPLATE,
                model
                    + " reads "
                    + (input.equals(model) ? "this" : input)
                    + ", which the test doesn't give")
            .withHelp("add it under 'given', with 'rows: []' if its rows don't matter");
      }
    }
    return prepend(inputs, new SqlText(text, sql.file(), sql.templateLines()));
  }

  /** The node's configuration, with what this rendering has changed. */
  NodeConfig config(Node node) {
    Mapping.Builder changed = configs.get(node);
    return changed == null
        ? node.config()
        : new NodeConfig(changed.build(), node.config().dialect());
  }

  private SqlText alone(Node node, boolean incremental) {
    SqlText sql = context(node, incremental, true).body(project.graph().template(node));
    // A closing semicolon is a habit, and would break every statement that wraps the SELECT.
    String text = CharMatcher.whitespace().or(CharMatcher.is(';')).trimTrailingFrom(sql.text());
    if (text.isEmpty()) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, node.location(), "'" + node + "' renders to no SQL");
    }
    // A source's own tests are about what its loader has written.
    for (Node source : node.check() == null ? project.externalSources() : List.<Node>of()) {
      text =
          TableMentions.replace(
              text, style.dialect, source.shownTable(), style.dialect.quote(source.table()));
    }
    return new SqlText(text, sql.file(), sql.templateLines());
  }

  /** Puts the ephemeral models that rendering has met so far before the SQL, parents first. */
  SqlText withCtes(SqlText sql) {
    if (needed.isEmpty()) {
      return sql;
    }
    Map<Node, String> bodies = new TreeMap<>(project.order());
    while (!needed.isEmpty()) {
      Node next = needed.iterator().next();
      needed.remove(next);
      if (!bodies.containsKey(next)) {
        bodies.put(next, alone(next, false).text().strip());
      }
    }
    return prepend(bodies, sql);
  }

  private Relation blank() {
    return Relation.blank(project.setup().naming, style.dialect);
  }

  private SqlText prepend(Map<Node, String> bodies, SqlText sql) {
    if (bodies.isEmpty()) {
      return sql;
    }
    StringJoiner ctes = new StringJoiner(", ", " ", "");
    bodies.forEach((node, body) -> ctes.add(cte(node, blank()) + " as (\n" + body + "\n)"));
    Matcher with = LEADING_WITH.matcher(sql.text());
    int at = with.lookingAt() ? with.end() : 0;
    String inserted = at > 0 ? ctes + ",\n" : "with" + ctes + "\n";
    String before = sql.text().substring(0, at);
    List<Integer> lines = new ArrayList<>();
    int newlines = CharMatcher.is('\n').countIn(sql.text());
    IntStream.rangeClosed(1, newlines + 1).forEach(line -> lines.add(sql.locate(line).line()));
    // The CTEs come from other files, so their lines are unknown here.
    lines.addAll(
        CharMatcher.is('\n').countIn(before),
        Collections.nCopies(CharMatcher.is('\n').countIn(inserted), 0));
    return new SqlText(before + inserted + sql.text().substring(at), sql.file(), lines);
  }

  private static Relation cte(Node node, Relation blank) {
    return blank.cte(node.name().replace('.', '_'));
  }

  private final class Around implements NodeContext.Surroundings {
    private final Node node;
    private final boolean checksParents;

    Around(Node node, boolean checksParents) {
      this.node = node;
      this.checksParents = checksParents;
    }

    @Override
    public Relation resolve(Reference reference, Relation blank) {
      Node wanted = project.graph().resolve(reference, node.packageName());
      if (checksParents
          && !node.parents().contains(wanted.id())
          && !project.upstream(List.of(node)).contains(wanted)
          && !reference.isSource()) {
        throw new AccrueException(
                ErrorCode.TEMPLATE,
                reference.location(),
                "this ref('" + wanted + "') wasn't seen when the models were put in order")
            .withHelp(
                "add a line '-- depends_on: {{ ref('" + wanted + "') }}' outside any condition");
      }
      return relation(wanted, blank);
    }

    @Override
    public Relation tested(String id, Relation blank) {
      return relation(project.node(id), blank);
    }

    private Relation relation(Node wanted, Relation blank) {
      Relation relation = blank.named(wanted.shownTable(), null);
      if (wanted.isEphemeral() && style.hasCtes) {
        needed.add(wanted);
        relation = cte(wanted, blank);
      }
      String time = wanted.config().eventTime();
      Period period = style.period;
      if (period == null || time == null) {
        return relation;
      }
      String alias =
          style.dialect == Dialect.POSTGRES
              ? " _dbt_et_filter_subq_" + wanted.name().replaceAll("\\W", "_")
              : "";
      return relation.printedAs(
          name ->
              "(select * from "
                  + name
                  + " where "
                  + period.condition(time, style.dialect)
                  + ")"
                  + alias);
    }

    /** A list of partitions from when the project was read could delete another day's rows. */
    @Override
    public void configure(Mapping settings) {
      for (String key : List.of("partitions", "incremental_predicates", "predicates")) {
        if (settings.containsKey(key)) {
          configs
              .computeIfAbsent(node, same -> node.config().values().toBuilder())
              .put(key, settings.get(key), settings.location(key));
        }
      }
    }

    @Override
    public Overrides overrides() {
      return overrides;
    }

    @Override
    public boolean executes() {
      return true;
    }

    @Override
    public Invocation invocation() {
      return invocation;
    }

    @Override
    public InstantSource clock() {
      return clock;
    }

    @Override
    public Map<Object, Object> graph() {
      return project.describeGraph();
    }

    @Override
    public @Nullable Period period() {
      return style.period;
    }
  }
}
