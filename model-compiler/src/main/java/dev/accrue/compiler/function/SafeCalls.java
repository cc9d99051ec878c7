package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.and;
import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.nullOf;
import static dev.accrue.compiler.function.Exprs.real;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.SqlType.INT64;
import static java.util.Objects.requireNonNull;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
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
    table
        .define("null on overflow")
        .sql(w -> w.typed(w.fill("{a}({0}, {1})", Exprs.textArgument(w.expr(), 3))), BIGQUERY)
        .jvm(call -> Kernels.orNull(requireNonNull(Functions.kernel(operation(call)))))
        .means(
            call ->
                call.type().isFloat()
                    ? when(overflows(operation(call)), nullOf(call.type()), operation(call))
                    : operation(call));
    Map.of("add", "+", "subtract", "-", "multiply", "*").entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(
            operator ->
                table.spell(
                    "bq: safe_" + operator.getKey() + "(number, number)",
                    s -> {
                      Expr plain = s.bind(operator.getValue(), s.get(0), s.get(1));
                      if (!plain.type().isInteger()) {
                        return nullOnOverflow(plain, s.name());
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

  /** An operation on two floats or decimals, as BigQuery's function of this name does it. */
  static Expr nullOnOverflow(Expr operation, String name) {
    if (!(operation instanceof Call call)) {
      return operation;
    }
    List<Expr> operands = call.arguments();
    return call(
        "null on overflow",
        call.type(),
        operands.get(0),
        operands.get(1),
        Literal.of(call.function()),
        Literal.of(name));
  }

  private static Call operation(Call safe) {
    return new Call(Exprs.textArgument(safe, 2), safe.arguments().subList(0, 2), safe.type());
  }

  /** Told from smaller numbers, since PostgreSQL fails on the operation itself. */
  private static Expr overflows(Call operation) {
    Expr a = operation.arguments().get(0);
    Expr b = operation.arguments().get(1);
    Expr one = real(1);
    Expr limit = real(Double.MAX_VALUE);
    Expr beyond =
        switch (operation.function()) {
          case "*" ->
              test(
                  ">", apply("abs", a), apply("/", limit, apply("greatest", apply("abs", b), one)));
          case "/" ->
              test(">", apply("abs", a), apply("*", limit, apply("least", apply("abs", b), one)));
          default ->
              test(
                  ">",
                  apply(
                      "abs",
                      apply(operation.function(), apply("/", a, real(2)), apply("/", b, real(2)))),
                  real(Double.MAX_VALUE / 2));
        };
    return and(test("<=", apply("abs", a), limit), test("<=", apply("abs", b), limit), beyond);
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
