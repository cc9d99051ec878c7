package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.isNull;
import static dev.accrue.compiler.function.Exprs.not;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.or;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Logic, and functions that choose between their arguments. */
final class Conditionals {
  /** The evaluator itself runs these, since they must not evaluate every argument for every row. */
  static final Set<String> LAZY = Set.of("and", "or", "case", "coalesce");

  private Conditionals() {}

  static void define(FunctionTable table) {
    table
        .define("and")
        .spelt("and(boolean, boolean?...)", s -> and(s.arguments()))
        .sql(w -> connect(w, " and "));
    table
        .define("or")
        .spelt("or(boolean, boolean?...)", s -> or(s.arguments()))
        .sql(w -> connect(w, " or "));
    table
        .define("not")
        .spelt("not(boolean)", BOOLEAN)
        .sql(Conditionals::writeNot)
        .booleans(r -> r.integer(0) == 0);
    table
        .define("is null")
        .spelt("is null(any)", BOOLEAN)
        .sql("{0} is null")
        .jvm(call -> (row, out) -> out.addLong(row.isNull(0) ? 1 : 0));
    table.spell("is true(boolean)", s -> coalesce(s.get(0), Exprs.FALSE));
    table.spell("is false(boolean)", s -> coalesce(not(s.get(0)), Exprs.FALSE));

    table
        .define("case")
        .spelt("case(boolean, value, value?...)", s -> choose(s, s.arguments()))
        .spelt("bq duck: if(boolean, value, value)", s -> choose(s, s.arguments()))
        .spelt(
            "rs: nvl2(any, value, value)",
            s -> s.bind("case", isNull(s.get(0)), s.get(2), s.get(1)))
        .spelt("rs: decode(value, value, value, value?...)", Conditionals::decode)
        .sql(Conditionals::writeCase);
    table
        .define("coalesce")
        .spelt("coalesce(value, value?...)", Conditionals::firstPresent)
        .spelt("bq duck: ifnull(value, value)", Conditionals::firstPresent)
        .spelt("rs: nvl, isnull(value, value...)", Conditionals::firstPresent)
        .sql("coalesce({*})");
    table
        .define("nullif")
        .spelt("nullif(value, value)", Conditionals::nullIf)
        .sql("nullif({0}, {1})")
        .jvm(Comparisons::nullIfEqual);
    table
        .define("error")
        .spelt("bq duck: error(text)", SqlType.NULL)
        .sql("cast(error({0}) as {type})", DUCKDB)
        .sql("if(true, error({0}), cast(null as {type}))", BIGQUERY)
        // Reading the message as a number fails; the random term stops that at planning time.
        .sql(
            "case when cast('error: ' || {0} || left(cast(random() as varchar(32)), 0) as integer) = 0 then cast(null as {type}) end",
            POSTGRES, REDSHIFT)
        .values(
            r -> {
              throw new AccrueException(ErrorCode.VALUE, r.text(0));
            });
  }

  /** NULL where the integer, decimal or float is zero. */
  static Expr nullIfZero(Expr number) {
    return apply("nullif", number, cast(Literal.of(0), number.type()));
  }

  private static Expr nullIf(Site site) {
    Expr same = site.bind("=", site.get(0), site.get(1));
    boolean keepsType =
        site.in(DUCKDB)
            || site.type(0).kind() == site.type(1).kind()
            || site.type(0).isFloat()
            || site.type(0).hasDate()
            || (site.type(0).isInteger() && site.type(1).isInteger());
    Expr value = keepsType ? site.get(0) : Comparisons.comparable(site).get(0);
    if (Exprs.isCall(same, "=")
        && same.children().get(0).equals(value)
        && same.children().get(1) instanceof Literal other
        && (other.type().equals(value.type())
            || cast(cast(other, value.type()), other.type()).equals(other))) {
      return apply("nullif", value, cast(other, value.type()));
    }
    return when(same, nullOf(value.type()), value);
  }

  private static Expr firstPresent(Site site) {
    List<Expr> values = site.unify(site.arguments());
    if (values.size() == 1 || values.stream().allMatch(Literal.class::isInstance)) {
      return values.stream().reduce(Exprs::coalesce).orElseThrow();
    }
    return call("coalesce", values.get(0).type(), values);
  }

  private static Expr choose(Site site, List<Expr> arguments) {
    int branches = arguments.size() / 2;
    List<Expr> results = new ArrayList<>();
    IntStream.range(0, branches).forEach(i -> results.add(arguments.get(2 * i + 1)));
    results.add(arguments.size() % 2 == 1 ? arguments.get(2 * branches) : nullOf(SqlType.NULL));
    List<Expr> unified = site.unify(results);
    List<Expr> operands = new ArrayList<>();
    for (int i = 0; i < branches; i++) {
      Expr condition = Param.BOOLEAN.accept(site, arguments.get(2 * i), true);
      if (condition == null) {
        throw new AccrueException(
            ErrorCode.SQL_MEANING,
            "a condition of CASE must be boolean, not " + arguments.get(2 * i).type());
      }
      operands.add(condition);
      operands.add(unified.get(i));
    }
    operands.add(unified.get(branches));
    return call("case", unified.get(0).type(), operands);
  }

  private static Expr decode(Site site) {
    List<Expr> operands = new ArrayList<>(site.arguments().subList(1, site.arguments().size()));
    for (int i = 0; i + 1 < operands.size(); i += 2) {
      operands.set(i, not(site.bind("is distinct from", site.get(0), operands.get(i))));
    }
    return choose(site, operands);
  }

  private static String connect(CallWriter w, String word) {
    return w.argumentSql().stream()
        .map(sql -> CallWriter.outerText(w.target(), sql).contains(" or ") ? "(" + sql + ")" : sql)
        .collect(joining(word));
  }

  private static String writeNot(CallWriter w) {
    return Exprs.isCall(w.get(0), "is null")
        ? w.fill("{a} is not null", w.get(0).children().get(0))
        : w.fill("not {0}");
  }

  private static String writeCase(CallWriter w) {
    List<String> parts = w.argumentSql();
    StringBuilder sql = new StringBuilder("case");
    for (int i = 0; i + 1 < parts.size(); i += 2) {
      sql.append(" when ").append(parts.get(i)).append(" then ").append(parts.get(i + 1));
    }
    int last = parts.size() - 1;
    if (!w.get(last).equals(nullOf(w.type()))) {
      sql.append(" else ").append(parts.get(last));
    }
    return sql.append(" end").toString();
  }
}
