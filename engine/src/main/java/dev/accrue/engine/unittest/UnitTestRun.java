package dev.accrue.engine.unittest;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.UnitTest;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.yaml.Mapping;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a unit test. */
public final class UnitTestRun {
  /** The rows that only one side has, each as often as the other side lacks it. */
  public record Difference(List<String> missing, List<String> unexpected) {
    private static final int MOST_SHOWN = 10;

    public int size() {
      return missing.size() + unexpected.size();
    }

    /** The first rows of each side, one a line. */
    public String lines() {
      return Stream.concat(
              missing.stream().limit(MOST_SHOWN).map(row -> "\n  missing:    " + row),
              unexpected.stream().limit(MOST_SHOWN).map(row -> "\n  unexpected: " + row))
          .collect(joining());
    }
  }

  private final Project project;
  private final Tables planned;
  private final WarehouseAccess warehouse;
  private final Node test;
  private final UnitTest definition;
  private final FixtureSql fixtures;

  /** {@code planned} gives the columns of the inputs that aren't built. */
  public UnitTestRun(Project project, Tables planned, WarehouseAccess warehouse, Node test) {
    this.project = project;
    this.planned = planned;
    this.warehouse = warehouse;
    this.test = test;
    definition = project.unitTest(test);
    fixtures = new FixtureSql(project);
  }

  /** The model's SELECT over the given rows. */
  public SqlText select() {
    Map<Node, String> inputs = new LinkedHashMap<>();
    definition.given().forEach((input, fixture) -> inputs.put(input, given(input, fixture)));
    return project.renderUnitTest(test, inputs, warehouse);
  }

  private String given(Node input, UnitTest.Fixture fixture) {
    if (fixture.format() == UnitTest.Format.SQL) {
      return sql(fixture);
    }
    Optional<WarehouseAccess.Existing> built =
        input.isEphemeral() ? Optional.empty() : warehouse.describe(input.table());
    List<Column> columns =
        built
            .map(WarehouseAccess.Existing::columns)
            .orElseGet(() -> planned.columns(input.table()));
    if (columns == null) {
      throw new AccrueException(
              ErrorCode.PROJECT, fixture.location(), "the columns of " + input + " aren't known")
          .withHelp("build it first, or give its rows with 'format: sql'");
    }
    List<Mapping> rows = fixtures.rows(fixture, input);
    var unused = FixtureSql.named(rows, columns, input);
    return fixtures.select(rows, columns);
  }

  private static String sql(UnitTest.Fixture fixture) {
    return CharMatcher.whitespace().or(CharMatcher.is(';')).trimTrailingFrom(fixture.text());
  }

  /** Compares the columns that the expected rows name, in any order of rows. */
  public Difference compare(SqlText select) {
    Batch actual = query(select);
    UnitTest.Fixture fixture = definition.expected();
    String sql = sql(fixture);
    if (fixture.format() != UnitTest.Format.SQL) {
      List<Mapping> rows = fixtures.rows(fixture, definition.model());
      List<Column> named = FixtureSql.named(rows, actual.columns(), definition.model());
      sql = fixtures.select(rows, named.isEmpty() ? actual.columns() : named);
    }
    Batch expected =
        query(new SqlText(sql, fixture.location().file(), List.of(fixture.location().line())));
    List<String> names = expected.columns().stream().map(Column::name).toList();
    Map<List<Object>, Deque<String>> unmatched = new LinkedHashMap<>();
    forEachRow(
        expected,
        names,
        (values, text) -> unmatched.computeIfAbsent(values, same -> new ArrayDeque<>()).add(text));
    List<String> unexpected = new ArrayList<>();
    forEachRow(
        actual,
        names,
        (values, text) -> {
          if (unmatched.getOrDefault(values, new ArrayDeque<>()).poll() == null) {
            unexpected.add(text);
          }
        });
    return new Difference(unmatched.values().stream().flatMap(Deque::stream).toList(), unexpected);
  }

  private Batch query(SqlText sql) {
    return warehouse.query(sql, project.dialect());
  }

  private void forEachRow(
      Batch batch, List<String> names, BiConsumer<List<Object>, String> action) {
    List<Integer> positions = new ArrayList<>();
    for (String name : names) {
      positions.add(
          IntStream.range(0, batch.columns().size())
              .filter(i -> batch.columns().get(i).name().equalsIgnoreCase(name))
              .findFirst()
              .orElseThrow(
                  () ->
                      new AccrueException(
                          ErrorCode.PROJECT,
                          definition.expected().location(),
                          definition.model() + " has no column '" + name + "'")));
    }
    for (List<@Nullable Object> row : batch.rows()) {
      List<Object> values = new ArrayList<>();
      StringJoiner text = new StringJoiner(", ");
      for (int position : positions) {
        Column column = batch.columns().get(position);
        Object cell = row.get(position);
        values.add(
            comparable(
                column.type().kind() == SqlType.Kind.JSON && cell != null
                    ? Json.read(cell.toString()).orElse(cell)
                    : cell));
        text.add(
            column.name()
                + "="
                + (cell == null
                    ? "NULL"
                    : cell instanceof String
                        ? Printer.repr(cell)
                        : cell instanceof byte[] ? comparable(cell) : cell));
      }
      action.accept(values, text.toString());
    }
  }

  /** Equal for two values that SQL finds equal, whatever their types' widths. */
  private static Object comparable(@Nullable Object value) {
    if (value instanceof Number number && Double.isFinite(number.doubleValue())) {
      return new BigDecimal(number.toString()).stripTrailingZeros();
    } else if (value instanceof List<?> items) {
      return items.stream().map(UnitTestRun::comparable).toList();
    } else if (value instanceof byte[] bytes) {
      return HexFormat.of().formatHex(bytes);
    } else if (value instanceof LocalDate day) {
      return day.atStartOfDay();
    }
    return value instanceof Instant moment
        ? LocalDateTime.ofInstant(moment, ZoneOffset.UTC)
        : Objects.requireNonNullElse(value, None.NONE);
  }
}
