package dev.accrue.compiler.context;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.primitives.Ints;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A query's result, with the values and the methods of the agate table that dbt gives.
 *
 * @param types agate's names for the columns' types
 * @param out where {@code print_table()} and its like write
 */
public record ResultTable(
    List<String> names, List<String> types, List<Tuple> rows, BaseContext.Messages out)
    implements Instance {
  public static ResultTable of(Batch batch, BaseContext.Messages out) {
    Limits.checkItems(batch.size());
    List<Column> columns = batch.columns();
    List<Tuple> rows = new ArrayList<>();
    for (List<@Nullable Object> row : batch.rows()) {
      rows.add(
          new Tuple(
              IntStream.range(0, row.size())
                  .mapToObj(i -> cell(columns.get(i).type(), row.get(i)))
                  .toList()));
    }
    return new ResultTable(
        columns.stream().map(Column::name).toList(),
        columns.stream().map(column -> typeName(column.type())).toList(),
        rows,
        out);
  }

  private static String typeName(SqlType type) {
    return switch (type.kind()) {
      case INT16, INT32, INT64 -> "Integer";
      case FLOAT32, FLOAT64, DECIMAL -> "Number";
      case BOOLEAN -> "Boolean";
      case DATE -> "Date";
      case DATETIME, TIMESTAMP -> "DateTime";
      default -> "Text";
    };
  }

  /** dbt makes a float a Decimal, and an array or a struct JSON text. */
  private static Object cell(SqlType type, @Nullable Object value) {
    if (value instanceof Double number && Double.isFinite(number)) {
      return new BigDecimal(Printer.str(number));
    }
    return value != null && type.isNested()
        ? Json.write(nested(type, value), false, -1)
        : Values.of(value);
  }

  private static Object nested(SqlType type, @Nullable Object value) {
    if (type.kind() == SqlType.Kind.STRUCT && value instanceof List<?> parts) {
      Map<Object, Object> struct = Values.dict();
      for (Column field : type.fields()) {
        struct.put(field.name(), nested(field.type(), parts.get(struct.size())));
      }
      return struct;
    }
    return value instanceof List<?> items
        ? items.stream().map(item -> nested(type.element(), item)).toList()
        : Values.of(Values.plain(Values.of(value)));
  }

  @Override
  public @Nullable Object attribute(String name) {
    return switch (name) {
      case "column_names" -> new Tuple(names);
      case "column_types" -> new Tuple(types.stream().map(ResultTable::type).toList());
      case "row_names" -> None.NONE;
      case "rows" -> new Cells(List.of(), items());
      case "columns" ->
          new Cells(names, IntStream.range(0, names.size()).mapToObj(this::column).toList());
      default -> method(name);
    };
  }

  private @Nullable Invocable method(String name) {
    return switch (name) {
      case "select" -> a -> select(positions(a.get(0, "key")));
      case "exclude" ->
          a -> {
            List<Integer> left = positions(a.get(0, "key"));
            return select(
                IntStream.range(0, names.size()).boxed().filter(i -> !left.contains(i)).toList());
          };
      case "rename" -> a -> rename(a.get(0, "column_names", names));
      case "limit" -> this::limit;
      case "where" ->
          a ->
              with(
                  rows.stream()
                      .filter(
                          row ->
                              Values.isTrue(
                                  Values.call(
                                      a.get(0, "test"), Arguments.of(new Cells(names, row))))));
      case "order_by" ->
          a -> {
            Comparator<Tuple> order =
                positions(a.get(0, "key")).stream()
                    .map(i -> Comparator.comparing((Tuple row) -> row.get(i), Cells::compare))
                    .reduce(Comparator::thenComparing)
                    .orElseThrow(
                        () -> new AccrueException(ErrorCode.TEMPLATE, "order_by needs a column"));
            return with(rows.stream().sorted(a.flag(1, "reverse") ? order.reversed() : order));
          };
      case "distinct" ->
          a -> with(groups(a.get(0, "key", names)).values().stream().map(group -> group.get(0)));
      case "group_by" ->
          a -> {
            Map<Object, Object> tables = Values.dict();
            groups(a.get(0, "key"))
                .forEach((key, group) -> tables.put(key.get(0), with(group.stream())));
            return new Cells(
                tables.keySet().stream().map(Printer::str).toList(), List.copyOf(tables.values()));
          };
      case "print_table" -> Invocable.action(None.NONE, this::printTable);
      case "print_csv" -> Invocable.action(None.NONE, a -> printCsv());
      case "print_json" ->
          Invocable.action(
              None.NONE,
              a ->
                  out.print(
                      Json.write(
                          Values.of(Values.plain(Lists.transform(items(), Cells::dict))),
                          false,
                          a.number(-1, "indent", -1))));
      default -> null;
    };
  }

  @Override
  public List<Cells> items() {
    return Lists.transform(rows, row -> new Cells(names, row));
  }

  private static Object type(String name) {
    return "<agate.data_types." + name.toLowerCase(Locale.ROOT) + "." + name + " object>";
  }

  private Cells column(int position) {
    return new Cells(
        List.of(),
        Lists.transform(rows, row -> row.get(position)),
        Values.dict(
            "name",
            names.get(position),
            "index",
            position,
            "data_type",
            type(types.get(position))));
  }

  private ResultTable with(Stream<Tuple> otherRows) {
    return new ResultTable(names, types, otherRows.toList(), out);
  }

  /** The columns that a name, a position or a list of either means. */
  private List<Integer> positions(Object keys) {
    List<Integer> positions = new ArrayList<>();
    for (Object key : keys instanceof List<?> list ? list : List.of(keys)) {
      long position = key instanceof Long number ? number : names.indexOf(Printer.str(key));
      if (position < 0 || position >= names.size()) {
        throw new AccrueException(
                ErrorCode.TEMPLATE, "the query's result has no column " + Printer.repr(key))
            .withHelp(Suggestions.didYouMean(Printer.str(key), names));
      }
      positions.add((int) position);
    }
    return positions;
  }

  private ResultTable select(List<Integer> positions) {
    return new ResultTable(
        positions.stream().map(names::get).toList(),
        positions.stream().map(types::get).toList(),
        rows.stream().map(row -> new Tuple(Lists.transform(positions, row::get))).toList(),
        out);
  }

  private ResultTable rename(Object given) {
    List<?> renamed =
        given instanceof Map
            ? Lists.transform(names, name -> Values.requireDict(given).getOrDefault(name, name))
            : Values.unpack(given, names.size());
    return new ResultTable(renamed.stream().map(Printer::str).toList(), types, rows, out);
  }

  private ResultTable limit(Arguments a) {
    Object first = a.get(0, "start_or_stop", None.NONE);
    Object stop = a.get(1, "stop", None.NONE);
    Object step = a.get(2, "step", None.NONE);
    boolean isCount = stop == None.NONE && step == None.NONE;
    return with(
        Values.items(Values.slice(rows, isCount ? None.NONE : first, isCount ? first : stop, step))
            .stream()
            .map(Tuple.class::cast));
  }

  private Map<List<Object>, List<Tuple>> groups(Object key) {
    List<Integer> positions = positions(key);
    return rows.stream()
        .collect(
            Collectors.groupingBy(
                row -> positions.stream().map(row::get).toList(),
                LinkedHashMap::new,
                Collectors.toList()));
  }

  private void printTable(Arguments a) {
    int height = Math.min(rows.size(), most(a, 0, "max_rows", 20));
    int width = Math.min(names.size(), most(a, 1, "max_columns", 6));
    int longest = Math.max(3, most(a, 3, "max_column_width", 20));
    List<List<String>> lines = new ArrayList<>();
    for (List<?> row : Iterables.concat(List.of(names), rows.subList(0, height))) {
      List<String> line = new ArrayList<>();
      row.subList(0, width).forEach(cell -> line.add(Ascii.truncate(text(cell), longest, "...")));
      if (width < names.size()) {
        line.add("...");
      }
      lines.add(line);
    }
    int[] sizes =
        IntStream.range(0, lines.get(0).size())
            .map(i -> lines.stream().mapToInt(line -> line.get(i).length()).max().orElse(0))
            .toArray();
    lines.add(1, Arrays.stream(sizes).mapToObj("-"::repeat).toList());
    if (height < rows.size()) {
      lines.add(Collections.nCopies(sizes.length, "..."));
    }
    for (List<String> line : lines) {
      out.print(
          IntStream.range(0, sizes.length)
              .mapToObj(
                  i ->
                      types.get(i).equals("Text")
                          ? Strings.padEnd(line.get(i), sizes[i], ' ')
                          : Strings.padStart(line.get(i), sizes[i], ' '))
              .collect(Collectors.joining(" | ", "| ", " |")));
    }
  }

  /** A limit, which None lifts. */
  private static int most(Arguments a, int position, String name, int usual) {
    return a.find(position, name) == None.NONE
        ? Integer.MAX_VALUE
        : Ints.saturatedCast(Math.max(0, a.number(position, name, usual)));
  }

  private void printCsv() {
    for (List<?> row : Iterables.concat(List.of(names), rows)) {
      out.print(
          row.stream()
              .map(ResultTable::text)
              .map(
                  text ->
                      CharMatcher.anyOf(",\"\r\n").matchesAnyOf(text)
                          ? '"' + text.replace("\"", "\"\"") + '"'
                          : text)
              .collect(Collectors.joining(",")));
    }
  }

  private static String text(Object cell) {
    return cell == None.NONE ? "" : Printer.str(cell);
  }

  @Override
  public String toString() {
    return "<agate.Table: " + names + ">";
  }
}
