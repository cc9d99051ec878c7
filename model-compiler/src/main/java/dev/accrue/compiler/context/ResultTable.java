package dev.accrue.compiler.context;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.CollectionMethods;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.Modules;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A query's result, shaped like the agate table that dbt gives. */
public record ResultTable(List<String> names, List<Tuple> rows) implements Instance {
  public static ResultTable of(Batch batch) {
    Limits.checkItems(batch.size());
    return new ResultTable(
        batch.columns().stream().map(Column::name).toList(),
        batch.rows().stream()
            .map(row -> new Tuple(row.stream().map(Values::of).toList()))
            .toList());
  }

  @Override
  public @Nullable Object attribute(String name) {
    return switch (name) {
      case "column_names" -> new Tuple(names);
      case "rows" -> new Named("", List.of(), items());
      case "columns" ->
          new Named("", names, IntStream.range(0, names.size()).mapToObj(this::column).toList());
      case "limit" ->
          Invocable.of(
              a -> new ResultTable(names, rows.stream().limit(a.number(0, "count")).toList()));
      default -> null;
    };
  }

  @Override
  public List<Named> items() {
    return Lists.transform(rows, row -> new Named("", names, row));
  }

  private Named column(int position) {
    return new Named(
        names.get(position), List.of(), Lists.transform(rows, row -> row.get(position)));
  }

  /** The table as lines of text. */
  public String text() {
    return Stream.concat(Stream.of(new Tuple(names)), rows.stream())
        .map(row -> "| " + Limits.join(" | ", row, Printer::str) + " |")
        .collect(Collectors.joining("\n"));
  }

  /** A row, a column or a list of either: values by position, and by key if it has keys. */
  public record Named(String name, List<String> keys, List<?> values) implements Instance {
    @Override
    public @Nullable Object attribute(String attribute) {
      return switch (attribute) {
        case "name" -> name.isEmpty() ? null : name;
        case "values" -> Invocable.of(a -> new Tuple(values));
        case "keys" -> Invocable.of(a -> new Tuple(keys));
        case "items" -> Invocable.of(a -> new Tuple(CollectionMethods.pairs(dict())));
        case "dict" -> Invocable.of(a -> dict());
        case "get" -> Values.attribute(dict(), "get");
        case "values_distinct" -> Invocable.of(a -> new Tuple(new LinkedHashSet<>(values)));
        case "values_without_nulls" ->
            Invocable.of(a -> new Tuple(values.stream().filter(v -> v != None.NONE).toList()));
        default -> null;
      };
    }

    @Override
    public @Nullable Object item(Object key) {
      int position = keys.indexOf(key.toString());
      return position < 0 ? null : values.get(position);
    }

    @Override
    public List<?> items() {
      return values;
    }

    private Map<Object, Object> dict() {
      return Values.newDict(Arguments.of(Modules.zip(Modules.lists(Arguments.of(keys, values)))));
    }

    @Override
    public String toString() {
      throw new AccrueException("a row or column of a query's result can't be printed as SQL")
          .withHelp("take one value, as in results.columns[0].values()[0]");
    }
  }
}
