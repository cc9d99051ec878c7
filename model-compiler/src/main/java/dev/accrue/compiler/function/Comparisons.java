package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.or;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.FLOAT32;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT32;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Comparisons. Text is ordered by code point, and NaN equals itself and is highest; BigQuery's NaN
 * and Redshift's trailing blanks are bound onto that.
 */
final class Comparisons {
  /** Compares two arguments of a row, neither of which is NULL. */
  private interface Order {
    int compare(Row row, int left, int right);
  }

  private Comparisons() {}

  static void define(FunctionTable table) {
    operator(table, "=", "=, ==", sign -> sign == 0);
    operator(table, "<>", "<>, !=", sign -> sign != 0);
    operator(table, "<", "<", sign -> sign < 0);
    operator(table, "<=", "<=", sign -> sign <= 0);
    operator(table, ">", ">", sign -> sign > 0);
    operator(table, ">=", ">=", sign -> sign >= 0);
    table.spell(
        "between(value, value, value)",
        s -> and(s.bind(">=", s.get(0), s.get(1)), s.bind("<=", s.get(0), s.get(2))));
    table
        .define("not distinct")
        .spelt(
            "is distinct from(value, value)",
            s -> not(call("not distinct", BOOLEAN, comparable(s))))
        .sql("{0} is not distinct from {1}")
        .sql("coalesce({0} = {1}, {0} is null and {1} is null)", REDSHIFT)
        .jvm(
            call ->
                ordered(
                    call,
                    order ->
                        (row, out) -> {
                          boolean same =
                              row.hasNull()
                                  ? row.isNull(0) && row.isNull(1)
                                  : order.compare(row, 0, 1) == 0;
                          out.addLong(same ? 1 : 0);
                        }));
    table
        .define("in")
        .spelt("in(value, value...)", Comparisons::bindIn)
        .sql(
            w -> {
              List<String> all = w.argumentSql();
              return CallWriter.enclose(w.target(), all.get(0))
                  + " in ("
                  + String.join(", ", all.subList(1, all.size()))
                  + ")";
            })
        .jvm(Comparisons::in);
    extreme(table, "greatest", 1);
    extreme(table, "least", -1);
  }

  /** The value as the dialect compares and groups it: Redshift ignores trailing blanks. */
  static Expr asKey(Dialect dialect, Expr value) {
    Literal blank = Literal.of(" ");
    boolean trimmed = Exprs.isCall(value, "rtrim") && value.children().get(1).equals(blank);
    return dialect == REDSHIFT && value.type().kind() == Kind.STRING && !trimmed
        ? apply("rtrim", value, blank)
        : value;
  }

  private static void operator(
      FunctionTable table, String name, String spellings, IntPredicate holds) {
    table
        .define(name)
        .spelt(spellings + "(value, value)", s -> bindOperator(s, name))
        .sql(
            w -> {
              if (w.on(BIGQUERY) && nanMatters(name, w.get(0), w.get(1))) {
                return w.fill(
                    "if(is_nan({0}) or is_nan({1}), is_nan({0}) {a} is_nan({1}), {0} {a} {1})",
                    name);
              }
              boolean collate =
                  w.on(POSTGRES)
                      && w.type(0).kind() == Kind.STRING
                      && holds.test(1) != holds.test(-1);
              return w.fill(
                  collate ? "({0} collate \"C\") {a} ({1} collate \"C\")" : "{0} {a} {1}", name);
            })
        .jvm(
            call ->
                ordered(
                    call,
                    order -> Kernels.longs(row -> holds.test(order.compare(row, 0, 1)) ? 1 : 0)));
    table
        .define("ieee " + name)
        .sql(w -> w.fill("{0} {a} {1}", name), BIGQUERY)
        .means(
            c -> {
              Expr a = c.arguments().get(0);
              Expr b = c.arguments().get(1);
              if (name.equals("=")) {
                // A join can be hashed only on an equality that stands by itself.
                return and(test(name, a, b), not(isNanBeside(a, b)));
              }
              Expr unordered = or(isNanBeside(a, b), isNanBeside(b, a));
              return when(unordered, new Literal(name.equals("<>"), BOOLEAN), test(name, a, b));
            });
  }

  private static Expr isNanBeside(Expr value, Expr other) {
    return isOrdinary(value) ? Exprs.FALSE : and(test("is_nan", value), not(isNull(other)));
  }

  private static Expr bindOperator(Site site, String name) {
    List<Expr> pair = comparable(site);
    boolean ieee = site.in(BIGQUERY) && nanMatters(name, pair.get(0), pair.get(1));
    return call(ieee ? "ieee " + name : name, BOOLEAN, pair);
  }

  /** Whether a NaN that is highest and one that is unordered can give different answers. */
  private static boolean nanMatters(String operator, Expr left, Expr right) {
    return left.type().isFloat()
        && !(isOrdinary(right) && !operator.startsWith(">"))
        && !(isOrdinary(left) && !operator.matches("<=?"));
  }

  private static boolean isOrdinary(Expr value) {
    return value instanceof Literal literal
        && literal.value() instanceof Double real
        && !real.isNaN();
  }

  private static Expr bindIn(Site site) {
    List<Expr> values = comparable(site);
    if (values.get(0).type().isFloat()
        && !values.stream().skip(1).allMatch(Comparisons::isOrdinary)) {
      return or(
          values.stream().skip(1).map(value -> site.bind("=", values.get(0), value)).toList());
    }
    return call("in", BOOLEAN, values);
  }

  /**
   * The operands in types that compare. Columns stay bare where they can, to keep indexes usable.
   */
  static List<Expr> comparable(Site site) {
    Dialect dialect = site.dialect();
    SqlType common = comparedType(dialect, site.arguments());
    List<Expr> operands = new ArrayList<>();
    for (Expr value : site.arguments()) {
      SqlType type = value.type();
      boolean respelt = common.equals(SqlType.UUID) && !type.equals(common);
      if ((type.kind() == common.kind() && !common.isNested() && !respelt)
          || (type.isInteger() && common.isInteger())) {
        operands.add(asKey(dialect, value));
      } else if (type.isInteger() && common.kind() == Kind.DECIMAL) {
        operands.add(Decimals.exact(value));
      } else if (value instanceof Literal literal
          && literal.value() instanceof String text
          && common.kind() == Kind.DECIMAL
          && dialect != DUCKDB) {
        operands.add(Decimals.exact(Literals.number(POSTGRES, text.strip())));
      } else {
        operands.add(site.coerce(value, common));
      }
    }
    return operands;
  }

  private static SqlType comparedType(Dialect dialect, List<Expr> values) {
    // Redshift and DuckDB read any text as the number or date that it is compared with.
    List<Expr> typed =
        values.stream()
            .filter(v -> !Types.isText(v.type()) && v.type().kind() != Kind.NULL)
            .toList();
    boolean readsText = (dialect == REDSHIFT || dialect == DUCKDB) && !typed.isEmpty();
    SqlType common = Types.common(dialect, readsText ? typed : values);
    if (common.equals(FLOAT32)
        && dialect != DUCKDB
        && !typed.stream().allMatch(v -> v.type().equals(FLOAT32))) {
      return FLOAT64;
    }
    return common.kind() == Kind.NULL ? INT32 : common;
  }

  private static void extreme(FunctionTable table, String name, int sign) {
    table
        .define(name)
        .spelt(
            name + "(value, value...)",
            s -> {
              List<Expr> values = s.unify(s.arguments());
              SqlType type = values.get(0).type();
              if (s.in(BIGQUERY) && type.isFloat() && sign < 0) {
                // In BigQuery a NaN wins either way.
                return Arithmetic.negate(
                    call(
                        "strict greatest", type, values.stream().map(Arithmetic::negate).toList()));
              }
              return call(s.in(BIGQUERY) ? "strict " + name : name, type, values);
            })
        .sql(
            w ->
                w.uncollated(
                    w.argumentSql().stream()
                        .map(sql -> CallWriter.collated(w.target(), w.type(), sql))
                        .collect(joining(", ", name + "(", ")"))))
        .sql(
            w -> {
              String all = w.fill("{*}");
              return w.argumentSql().stream()
                  .map(sql -> "coalesce(" + sql + ", " + all + ")")
                  .collect(joining(", ", name + "(", ")"));
            },
            BIGQUERY)
        .jvm(
            call ->
                ordered(
                    call,
                    order ->
                        (row, out) -> {
                          int best = 0;
                          for (int i = 1; i < row.size(); i++) {
                            if (row.isNull(best)
                                || (!row.isNull(i)
                                    && Integer.signum(order.compare(row, i, best)) == sign)) {
                              best = i;
                            }
                          }
                          row.copy(best, out);
                        }));
    table
        .define("strict " + name)
        .sql(name + "({*})", BIGQUERY)
        .means(
            c ->
                when(
                    or(c.arguments().stream().map(Exprs::isNull).toList()),
                    nullOf(c.type()),
                    call(name, c.type(), c.arguments())));
  }

  static @Nullable Kernel nullIfEqual(Call call) {
    return ordered(
        call,
        order ->
            (row, out) -> {
              if (!row.hasNull() && order.compare(row, 0, 1) == 0) {
                out.addNull();
              } else {
                row.copy(0, out);
              }
            });
  }

  private static @Nullable Kernel in(Call call) {
    List<Expr> candidates = call.arguments().subList(1, call.arguments().size());
    SqlType type = call.arguments().get(0).type();
    if (candidates.stream()
        .allMatch(c -> c instanceof Literal literal && literal.value() != null)) {
      Stream<Vector> constants = candidates.stream().map(c -> Exprs.vectorOf((Literal) c));
      if (Vector.Storage.of(type) == Vector.Storage.LONG) {
        long[] sorted = constants.mapToLong(v -> v.getLong(0)).sorted().toArray();
        return member(row -> Arrays.binarySearch(sorted, row.integer(0)) >= 0);
      }
      if (type.kind() == Kind.STRING) {
        Set<Object> set = constants.map(v -> v.getObject(0)).collect(Collectors.toSet());
        return member(row -> set.contains(row.object(0)));
      }
    }
    return ordered(
        call,
        order ->
            (row, out) -> {
              for (int i = 1; i < row.size() && !row.isNull(0); i++) {
                if (!row.isNull(i) && order.compare(row, 0, i) == 0) {
                  out.addLong(1);
                  return;
                }
              }
              out.add(row.hasNull() ? null : false);
            });
  }

  private static Kernel member(Predicate<Row> found) {
    return (row, out) -> out.add(row.isNull(0) ? null : found.test(row));
  }

  private static @Nullable Kernel ordered(Call call, Function<Order, Kernel> kernel) {
    SqlType type = call.arguments().get(0).type();
    Order order =
        switch (type.kind()) {
          // Adding zero turns -0.0 into 0.0.
          case FLOAT32, FLOAT64 -> (r, a, b) -> Double.compare(r.real(a) + 0.0, r.real(b) + 0.0);
          case DECIMAL -> (r, a, b) -> r.decimal(a).compareTo(r.decimal(b));
          case STRING -> (r, a, b) -> compareText(r.text(a), r.text(b));
          case BYTES -> (r, a, b) -> Arrays.compareUnsigned(r.bytes(a), r.bytes(b));
          case INTERVAL ->
              (r, a, b) ->
                  Long.compare(
                      Intervals.nominalMicros(r.interval(a)),
                      Intervals.nominalMicros(r.interval(b)));
          case JSON, ARRAY, MAP, STRUCT, OTHER -> null;
          default -> (r, a, b) -> Long.compare(r.integer(a), r.integer(b));
        };
    return order == null ? null : kernel.apply(order);
  }

  private static int compareText(String a, String b) {
    int shorter = Math.min(a.length(), b.length());
    for (int i = 0; i < shorter; i++) {
      if (a.charAt(i) != b.charAt(i)) {
        return Integer.compare(a.codePointAt(i), b.codePointAt(i));
      }
    }
    return a.length() - b.length();
  }
}
