package dev.accrue.compiler.project;

import com.google.common.collect.Lists;
import dev.accrue.compiler.context.Relation;
import dev.accrue.compiler.context.RelationColumn;
import dev.accrue.compiler.context.ResultTable;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Jinja's {@code adapter}. While a project is read it has no warehouse, and finds nothing. */
final class Adapter implements Instance {
  private final Relation blank;
  private final Dialect dialect;
  private final @Nullable WarehouseAccess connection;
  private final WarehouseAccess warehouse;
  private final Supplier<Location> here;
  private final BiFunction<String, @Nullable String, Invocable> dispatch;
  private final Map<String, Object> results = new HashMap<>();

  Adapter(
      Relation blank,
      Dialect dialect,
      @Nullable WarehouseAccess connection,
      Supplier<Location> here,
      BiFunction<String, @Nullable String, Invocable> dispatch) {
    this.blank = blank;
    this.dialect = dialect;
    this.connection = connection;
    this.warehouse = Objects.requireNonNullElse(connection, WarehouseAccess.NONE);
    this.here = here;
    this.dispatch = dispatch;
  }

  @Override
  public @Nullable Object attribute(String name) {
    return switch (name) {
      case "Relation" -> blank;
      case "Column" -> new RelationColumn.Factory(dialect);
      default -> method(name);
    };
  }

  private @Nullable Invocable method(String name) {
    return switch (name) {
      case "dispatch" ->
          a -> dispatch.apply(a.text(0, "macro_name"), a.optionalText(1, "macro_namespace"));
      case "type" -> a -> dialect.adapterType();
      case "quote", "quote_as_configured" ->
          a -> dialect.quote(Printer.str(a.get(0, "identifier")));
      case "get_relation" -> a -> existing(blank.create(a).table());
      case "get_columns_in_relation" -> a -> columns(relation(a, 0));
      case "get_missing_columns" ->
          a -> {
            Set<Object> present =
                new HashSet<>(Lists.transform(columns(relation(a, 1)), RelationColumn::name));
            return Values.of(
                columns(relation(a, 0)).stream().filter(c -> !present.contains(c.name())).toList());
          };
      case "get_column_schema_from_query" ->
          a ->
              columns(
                  query("select * from (\n" + a.text(0, "sql") + "\n) as shape limit 0").columns());
      case "list_relations" ->
          a -> Values.of(Lists.transform(warehouse.list(a.text(1, "schema")), this::existing));
      case "list_relations_without_caching" ->
          a ->
              Values.of(
                  Lists.transform(warehouse.list(relation(a, 0).table().schema()), this::existing));
      case "check_schema_exists" -> a -> !warehouse.list(a.text(1, "schema")).isEmpty();
      case "execute" ->
          a ->
              Tuple.of(
                  Values.dict("code", "OK", "_message", "OK", "rows_affected", -1),
                  ResultTable.of(query(a.text(0, "sql")), warehouse));
      case "create_schema" -> statement(a -> "create schema if not exists " + schema(a));
      case "drop_schema" -> statement(a -> "drop schema if exists " + schema(a) + " cascade");
      case "drop_relation" ->
          statement(a -> "drop " + kind(relation(a, 0)) + " if exists " + relation(a, 0).render());
      case "truncate_relation" ->
          statement(a -> "delete from " + relation(a, 0).render() + " where true");
      case "rename_relation" ->
          statement(
              a ->
                  "alter "
                      + kind(relation(a, 0))
                      + " "
                      + relation(a, 0).render()
                      + " rename to "
                      + dialect.quote(relation(a, 1).table().name()));
      case "get_columns_in_table" -> a -> columns(named(a));
      case "already_exists" -> a -> existing(named(a).table()) != None.NONE;
      case "get_pseudocolumns_for_relation" -> a -> new ArrayList<>();
      case "quote_seed_column" ->
          a ->
              !Values.isTrue(a.get(1, "quote_config", true))
                  ? a.text(0, "column")
                  : dialect.quote(a.text(0, "column"));
      case "verify_database" -> a -> "";
      // There is no cache to keep, and each statement commits by itself.
      case "commit", "cache_added", "cache_dropped", "cache_renamed" -> a -> "";
      case "store_result" -> Invocable.action("", this::store);
      case "load_result" -> a -> results.getOrDefault(a.text(0, "name"), None.NONE);
      default -> null;
    };
  }

  private static Relation relation(Arguments arguments, int position) {
    String name =
        arguments.find(-1, "relation") != null
            ? "relation"
            : position == 0 ? "from_relation" : "to_relation";
    return Relation.from(arguments.get(position, name));
  }

  private Relation named(Arguments a) {
    return blank.named(TableName.of(a.text(0, "schema"), a.text(1, "identifier")), null);
  }

  private String schema(Arguments arguments) {
    return dialect.quote(relation(arguments, 0).table().schema());
  }

  private String kind(Relation relation) {
    return warehouse
        .describe(relation.table())
        .map(found -> found.type().replace('_', ' '))
        .orElse("table");
  }

  private Object existing(TableName table) {
    return warehouse
        .describe(table)
        .<Object>map(found -> blank.named(table, found.type()))
        .orElse(None.NONE);
  }

  private List<RelationColumn> columns(Relation relation) {
    return columns(
        warehouse
            .describe(relation.table())
            .map(WarehouseAccess.Existing::columns)
            .orElse(List.of()));
  }

  private List<RelationColumn> columns(List<Column> columns) {
    return new ArrayList<>(Lists.transform(columns, column -> RelationColumn.of(column, dialect)));
  }

  private Invocable statement(Function<Arguments, String> sql) {
    return Invocable.action("", a -> query(sql.apply(a)));
  }

  private Batch query(String sql) {
    Location place = here.get();
    return connection == null
        ? Batch.ofRows(List.of(), List.of())
        : connection.query(new SqlText(sql, place.file(), List.of(place.line())), dialect);
  }

  private void store(Arguments arguments) {
    Object table =
        arguments.get(
            2, "agate_table", new ResultTable(List.of(), List.of(), List.of(), warehouse));
    results.put(
        arguments.text(0, "name"),
        Values.dict(
            "response",
            arguments.get(1, "response"),
            "table",
            table,
            "data",
            table instanceof ResultTable result ? result.rows() : List.of()));
  }
}
