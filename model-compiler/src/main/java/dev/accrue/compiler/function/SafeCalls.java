package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.SqlType.INT64;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** BigQuery's SAFE. prefix and SAFE_ operators, which give NULL where the function itself fails. */
final class SafeCalls {
  static final String PREFIX = "safe.";

  private static final Map<String, String> TRIED =
      Map.of(
          "read", "try read", "parse_json", "try_parse_json", "parse_moment", "try_parse_moment");

  /** Entries that fail on ordinary arguments, in a way that SQL can't foresee. */
  private static final Set<String> UNTRIABLE =
      Set.of(
          "make_date",
          "pow",
          "exp",
          "tan",
          "asin",
          "acos",
          "chr",
          "from_hex",
          "from_base64",
          "from_utf8");

  private SafeCalls() {}

  static void define(FunctionTable table) {
    Map.of("add", "+", "subtract", "-", "multiply", "*").entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(
            operator ->
                table.spell(
                    "bq: safe_" + operator.getKey() + "(number, number)",
                    s -> {
                      Expr plain = s.bind(operator.getValue(), s.get(0), s.get(1));
                      if (!plain.type().isInteger()) {
                        return plain;
                      }
                      return Casts.cast(
                          BIGQUERY,
                          call(
                              operator.getValue(),
                              Decimals.WIDE_INTEGER,
                              Decimals.exact(s.get(0)),
                              Decimals.exact(s.get(1))),
                          INT64,
                          true);
                    }));
  }

  /** What a function was bound to, with NULL for its own failures but not for its arguments'. */
  static Expr of(Site site, Expr bound) {
    if (site.arguments().contains(bound) || !(bound instanceof Call call)) {
      return bound;
    }
    if (UNTRIABLE.contains(call.function())) {
      throw site.unsupported("with the prefix SAFE.");
    }
    List<Expr> arguments =
        new ArrayList<>(call.arguments().stream().map(argument -> of(site, argument)).toList());
    switch (call.function()) {
      case "/", "div", "%", "rounding_divide", "truncating_divide" ->
          arguments.set(1, Conditionals.nullIfZero(arguments.get(1)));
      case "ln", "log10" ->
          arguments.set(0, when(compare(arguments.get(0), ">", 0), arguments.get(0)));
      case "sqrt" -> arguments.set(0, when(compare(arguments.get(0), ">=", 0), arguments.get(0)));
      case "from_epoch_micros" ->
          arguments.set(0, when(Moments.isInRange(arguments.get(0)), arguments.get(0)));
      default -> {}
    }
    return call.function().equals("error")
        ? nullOf(call.type())
        : call(TRIED.getOrDefault(call.function(), call.function()), call.type(), arguments);
  }
}
