package dev.accrue.cli.console;

import com.fasterxml.jackson.databind.util.RawValue;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CancellationException;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints a result batch by batch, so that its size doesn't matter. */
public abstract sealed class ResultPrinter {
  final PrintWriter out;
  private boolean started;

  private ResultPrinter(PrintWriter out) {
    this.out = out;
  }

  /** Throws a {@link CancellationException} once no one reads any more. */
  public final void print(Batch batch) {
    if (!started) {
      started = true;
      start(batch.columns().stream().map(Column::name).toList());
    }
    rows(batch);
    if (out.checkError() || Thread.currentThread().isInterrupted()) {
      throw new CancellationException();
    }
  }

  abstract void start(List<String> names);

  abstract void rows(Batch batch);

  /** Ends a result that is whole. */
  public void finish() {}

  /** A value as JSON holds it: numbers and booleans as they are, and all else as its ISO text. */
  private static @Nullable Object plain(SqlType type, @Nullable Object value) {
    if (value == null) {
      return null;
    }
    return switch (type.kind()) {
      case BOOLEAN, INT16, INT32, INT64, DECIMAL, FLOAT64 -> value;
      case FLOAT32 -> ((Number) value).floatValue();
      case ARRAY, MAP, STRUCT -> new RawValue(ValueText.format(type, value));
      default -> ValueText.format(type, value);
    };
  }

  /** A repeated name gets a number: a reader of JSON would keep only one of the values. */
  private static List<String> distinctNames(List<Column> columns) {
    Set<String> taken = columns.stream().map(Column::name).collect(Collectors.toSet());
    Set<String> seen = new HashSet<>();
    List<String> names = new ArrayList<>();
    for (Column column : columns) {
      String name = column.name();
      if (!seen.add(name)) {
        int number = 1;
        do {
          name = column.name() + "_" + number++;
        } while (!taken.add(name));
      }
      names.add(name);
    }
    return names;
  }

  static final class AsTable extends ResultPrinter {
    private @Nullable TextTable table;

    AsTable(PrintWriter out) {
      super(out);
    }

    @Override
    void start(List<String> names) {
      table = new TextTable(out, names);
    }

    @Override
    void rows(Batch batch) {
      List<List<Object>> rows = new ArrayList<>();
      for (int row = 0; row < batch.size(); row++) {
        List<Object> cells = new ArrayList<>();
        for (int column = 0; column < batch.columns().size(); column++) {
          SqlType type = batch.columns().get(column).type();
          Object value = batch.vector(column).get(row);
          cells.add(
              value == null
                  ? "NULL"
                  : plain(type, value) instanceof Number number
                      ? number
                      : ValueText.format(type, value));
        }
        rows.add(cells);
      }
      Objects.requireNonNull(table).print(rows);
    }
  }

  static final class AsJson extends ResultPrinter {
    private boolean hasRows;

    AsJson(PrintWriter out) {
      super(out);
    }

    @Override
    void start(List<String> names) {
      out.print('[');
    }

    @Override
    void rows(Batch batch) {
      List<String> names = distinctNames(batch.columns());
      for (int row = 0; row < batch.size(); row++) {
        Map<String, @Nullable Object> object = new LinkedHashMap<>();
        for (int column = 0; column < names.size(); column++) {
          Vector values = batch.vector(column);
          object.put(names.get(column), plain(values.type(), values.get(row)));
        }
        out.print(hasRows ? ",\n  " : "\n  ");
        out.print(Json.line(object));
        hasRows = true;
      }
    }

    @Override
    public void finish() {
      out.print(hasRows ? "\n]\n" : "]\n");
    }
  }

  /** As PostgreSQL writes it: NULL is nothing, and an empty string is a pair of quotes. */
  static final class AsCsv extends ResultPrinter {
    AsCsv(PrintWriter out) {
      super(out);
    }

    @Override
    void start(List<String> names) {
      out.print(names.stream().map(AsCsv::field).collect(Collectors.joining(",", "", "\n")));
    }

    @Override
    void rows(Batch batch) {
      for (int row = 0; row < batch.size(); row++) {
        for (int column = 0; column < batch.columns().size(); column++) {
          Object value = batch.vector(column).get(row);
          out.print(column == 0 ? "" : ",");
          out.print(
              value == null
                  ? ""
                  : field(ValueText.format(batch.columns().get(column).type(), value)));
        }
        out.print('\n');
      }
    }

    private static String field(String text) {
      boolean plain = !text.isEmpty() && text.chars().noneMatch(c -> ",\"\r\n".indexOf(c) >= 0);
      return plain ? text : '"' + text.replace("\"", "\"\"") + '"';
    }
  }
}
