package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.INT64;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Functions that need an OVER clause. */
final class WindowFunctions {
  private WindowFunctions() {}

  static void define(FunctionTable table) {
    for (String name : List.of("row_number", "rank", "dense_rank", "percent_rank", "cume_dist")) {
      SqlType type = name.equals("percent_rank") || name.equals("cume_dist") ? FLOAT64 : INT64;
      table.define(name).spelt(name + "()", s -> s.aggregate(name, type)).sql(name + "(){over}");
    }
    table
        .define("ntile")
        .spelt("ntile(count)", s -> s.aggregate("ntile", INT64, s.get(0)))
        .sql("ntile({#0}){over}")
        .typed();
    table.spell(
        "rs: ratio_to_report(float)",
        s -> apply("/", s.get(0), Conditionals.nullIfZero(s.aggregate("sum", FLOAT64, s.get(0)))));
    for (String nulls : List.of("", " ignore nulls")) {
      String dialects = nulls.isEmpty() ? "" : "bq rs duck: ";
      for (String name : List.of("lag", "lead")) {
        table
            .define(name + nulls)
            .spelt(
                (nulls.isEmpty() ? "" : "rs duck: ") + name + nulls + "(value, count?, value?)",
                WindowFunctions::bindOffset)
            .sql(w -> writeOffset(w, name, !nulls.isEmpty()));
      }
      for (String name : List.of("first_value", "last_value", "nth_value")) {
        table
            .define(name + nulls)
            .spelt(
                dialects + name + nulls + (name.equals("nth_value") ? "(any, count)" : "(any)"),
                s -> s.aggregate(s.name(), s.type(0), s.arguments().toArray(Expr[]::new)))
            .sql(w -> writeValue(w, name, nulls));
      }
    }
  }

  private static Expr bindOffset(Site site) {
    if (!site.has(2)) {
      return site.aggregate(site.name(), site.type(0), site.get(0), site.get(1, Literal.of(1)));
    }
    List<Expr> values =
        site.in(DUCKDB)
            ? List.of(site.get(0), site.as(2, site.type(0)))
            : site.unify(List.of(site.get(0), site.get(2)));
    return site.aggregate(
        site.name(), values.get(0).type(), values.get(0), site.get(1), values.get(1));
  }

  private static @Nullable String writeOffset(CallWriter w, String name, boolean ignoreNulls) {
    boolean fallback = w.arguments().size() == 3;
    if (w.on(REDSHIFT)) {
      // Redshift takes no default, so a constant's own offset tells whether the row exists.
      String nulls = ignoreNulls ? " ignore nulls" : "";
      String value = name + "({0}, {#1})" + nulls + "{over}";
      return w.fill(
          !fallback
              ? value
              : ignoreNulls
                  ? "coalesce(" + value + ", {2})"
                  : "case when "
                      + name
                      + "(1, {#1}){over} is null then {2} else "
                      + value
                      + " end");
    }
    return ignoreNulls && !w.on(DUCKDB)
        ? null
        : w.fill(
            name
                + "({0}, {#1}"
                + (fallback ? ", {2}" : "")
                + (ignoreNulls ? " ignore nulls" : "")
                + "){over}");
  }

  private static @Nullable String writeValue(CallWriter w, String name, String nulls) {
    boolean nth = name.equals("nth_value");
    if (w.on(POSTGRES) && !nulls.isEmpty()) {
      String position = nth ? "{#1}" : name.equals("first_value") ? "1" : "count({0}){over}";
      return w.type().kind() == Kind.ARRAY
          ? null
          : w.fill("(array_agg({0}) filter (where {0} is not null){over})[" + position + "]");
    }
    String arguments = nth ? "({0}, {#1}" : "({0}";
    return w.fill(name + arguments + (w.on(REDSHIFT) ? ")" + nulls : nulls + ")") + "{over}");
  }
}
