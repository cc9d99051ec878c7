package dev.accrue.compiler.context;

import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** dbt's relation object. It prints as a quoted name. */
public final class Relation implements Instance {
  private static final String CTE_PREFIX = "__dbt__cte__";
  private static final List<String> PARTS = List.of("database", "schema", "identifier");

  private final Naming naming;
  private final Dialect dialect;
  private final Map<String, String> parts;
  private final Set<String> hidden;
  private final @Nullable String type;
  private final UnaryOperator<String> printing;

  private Relation(
      Naming naming,
      Dialect dialect,
      Map<String, String> parts,
      Set<String> hidden,
      @Nullable String type,
      UnaryOperator<String> printing) {
    this.naming = naming;
    this.dialect = dialect;
    this.parts = parts;
    this.hidden = hidden;
    this.type = type;
    this.printing = printing;
  }

  /** A relation without a name, from which the others are made. */
  public static Relation blank(Naming naming, Dialect dialect) {
    return new Relation(naming, dialect, Map.of(), Set.of(), null, UnaryOperator.identity());
  }

  public static Relation from(Object value) {
    if (value instanceof Relation relation) {
      return relation;
    }
    throw Values.wrongType(value, "a relation, such as ref() gives");
  }

  public Relation named(TableName table, @Nullable String kind) {
    return with(
        Map.of(
            "database",
            naming.databaseOf(table),
            "schema",
            table.schema(),
            "identifier",
            table.name()),
        Set.of(),
        kind);
  }

  /** The CTE of an ephemeral model. */
  public Relation cte(String model) {
    return with(Map.of("identifier", CTE_PREFIX + model), Set.of(), "cte");
  }

  /** What {@code api.Relation.create} and {@code adapter.get_relation} are asked for. */
  public Relation create(Arguments arguments) {
    return with(
        withParts(Map.of(), name -> arguments.find(PARTS.indexOf(name), name)),
        Set.of(),
        arguments.optionalText(3, "type"));
  }

  /** The same relation, printed inside more SQL. Its {@code render()} stays the bare name. */
  public Relation printedAs(UnaryOperator<String> sql) {
    return new Relation(naming, dialect, parts, hidden, type, sql);
  }

  public TableName table() {
    return naming.table(
        parts.get("database"),
        parts.getOrDefault("schema", ""),
        parts.getOrDefault("identifier", ""));
  }

  private boolean isCte() {
    return "cte".equals(type);
  }

  private Relation with(
      Map<String, String> newParts, Set<String> newHidden, @Nullable String kind) {
    return new Relation(naming, dialect, newParts, newHidden, kind, UnaryOperator.identity());
  }

  private static Map<String, String> withParts(
      Map<String, String> parts, Function<String, @Nullable Object> given) {
    Map<String, String> changed = new HashMap<>(parts);
    for (String name : PARTS) {
      Object part = given.apply(name);
      if (part != null) {
        changed.compute(name, (key, old) -> Values.isTrue(part) ? Printer.str(part) : null);
      }
    }
    return changed;
  }

  @Override
  public @Nullable Object attribute(String name) {
    return switch (name) {
      case "database", "project" -> Values.of(parts.get("database"));
      case "schema", "dataset" -> Values.of(parts.get("schema"));
      case "identifier", "name", "table" -> Values.of(parts.get("identifier"));
      case "path" -> Values.of(parts);
      case "type" -> Values.of(type);
      case "is_table", "is_view", "is_cte", "is_materialized_view" -> name.equals("is_" + type);
      case "metadata" -> Values.dict("type", "BaseRelation");
      case "quote_policy" -> Values.dict("database", true, "schema", true, "identifier", true);
      default -> method(name);
    };
  }

  /** dbt's relations are mappings, and dbt_utils tells them from texts by that. */
  @Override
  public boolean isMapping() {
    return true;
  }

  private @Nullable Invocable method(String name) {
    return switch (name) {
      case "add_ephemeral_prefix" -> a -> CTE_PREFIX + a.text(0, "name");
      case "render" -> a -> render();
      case "quote" -> a -> this;
      case "quoted" -> a -> dialect.quote(a.text(0, "identifier"));
      case "create" -> this::create;
      case "get" ->
          a ->
              Objects.requireNonNullElse(
                  attribute(a.text(0, "key")), a.get(1, "default", None.NONE));
      case "include" -> this::include;
      case "without_identifier" ->
          a -> with(withParts(parts, Map.of("identifier", "")::get), hidden, type);
      case "replace_path" -> a -> with(withParts(parts, a.named()::get), hidden, type);
      case "incorporate" ->
          a ->
              with(
                  withParts(parts, Values.requireDict(a.get(-1, "path", Map.of()))::get),
                  hidden,
                  a.find(-1, "type") == null ? type : a.optionalText(-1, "type"));
      case "information_schema" ->
          a -> {
            String view = a.optionalText(0, "view_name");
            return (dialect == Dialect.BIGQUERY
                    ? with(parts, Set.of("identifier"), type).render() + ".INFORMATION_SCHEMA"
                    : "information_schema")
                + (view == null ? "" : "." + view);
          };
      case "matches" ->
          a -> withParts(parts, part -> a.find(PARTS.indexOf(part), part)).equals(parts);
      default -> null;
    };
  }

  private Relation include(Arguments arguments) {
    Set<String> left = new HashSet<>(hidden);
    for (String part : PARTS) {
      Object wanted = arguments.get(PARTS.indexOf(part), part, !hidden.contains(part));
      if (Values.isTrue(wanted)) {
        left.remove(part);
      } else {
        left.add(part);
      }
    }
    return with(parts, left, type);
  }

  public String render() {
    String name = parts.getOrDefault("identifier", "");
    if (isCte() && name.matches("\\w+")) {
      return name;
    }
    StringJoiner quoted = new StringJoiner(".");
    for (String key : PARTS) {
      String part =
          key.equals("database") && parts.containsKey(key) ? table().database() : parts.get(key);
      if (part != null && !hidden.contains(key)) {
        quoted.add(dialect.quote(part));
      }
    }
    return quoted.toString();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Relation relation && table().equals(relation.table());
  }

  @Override
  public int hashCode() {
    return table().hashCode();
  }

  @Override
  public String toString() {
    return printing.apply(render());
  }
}
