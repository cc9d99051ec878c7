package dev.accrue.compiler.bind;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Exprs;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.source.Narrowing;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Binds casts, also to the types that Accrue holds in a wider or a narrower one. */
final class CastBinder {
  private static final Pattern NANOSECONDS =
      Pattern.compile("timestamp_ns|timestamp ?\\( ?[7-9] ?\\)");

  private final Binding binding;
  private int textToJsonLine;

  CastBinder(Binding binding) {
    this.binding = binding;
  }

  Expr bind(Term.Cast cast, Expr value) {
    String name = cast.type().strip().toLowerCase(Locale.ROOT);
    SqlType type = TypeNames.parse(binding.dialect, cast.type());
    boolean fromText = value.type().kind() == SqlType.Kind.STRING;
    if (fromText && binding.dialect == Dialect.DUCKDB && NANOSECONDS.matcher(name).matches()) {
      throw refusal(name, "it keeps nanoseconds, and Accrue holds microseconds");
    }
    if (fromText && binding.dialect == Dialect.POSTGRES && name.equals("json")) {
      textToJsonLine = cast.line();
    }
    Expr result = Functions.cast(binding.dialect, binding.zone, value, type, cast.safe());
    Narrowing narrowing = Narrowing.of(binding.dialect, name);
    if (narrowing == null) {
      return result;
    }
    return switch (narrowing.rule()) {
      case ROUNDED_AS_POSTGRES -> rounded(result, name, narrowing.size(), "2000-01-01 00:00:00");
      case ROUNDED_AS_DUCKDB -> rounded(result, name, narrowing.size(), "1970-01-01 00:00:00");
      case SIGNED, UNSIGNED -> {
        if (cast.safe()) {
          throw refusal(name, "Accrue holds it in a wider type, which takes more values");
        }
        yield result;
      }
      case PADDED -> result;
    };
  }

  /** Half goes away from the epoch. */
  private Expr rounded(Expr moment, String name, int digits, String epoch) {
    if (!moment.type().hasDate() || digits % 3 != 0) {
      throw refusal(name, "Accrue rounds only timestamps, to seconds or milliseconds");
    }
    // In UTC, so that the hour which a zone repeats is told apart.
    Expr clock = Exprs.cast(moment, SqlType.DATETIME);
    long half = digits == 0 ? 500_000 : 500;
    Expr shifted =
        Exprs.when(
            binding.call("<", clock, Expr.Literal.of(epoch)),
            plus(clock, half - 1),
            plus(clock, half));
    Expr unit = Expr.Literal.of(digits == 0 ? "second" : "millisecond");
    return Exprs.cast(binding.call("date_trunc", unit, shifted), moment.type());
  }

  private Expr plus(Expr clock, long micros) {
    return binding.call("+", clock, new Expr.Literal(new Interval(0, 0, micros), SqlType.INTERVAL));
  }

  /**
   * PostgreSQL's {@code json} keeps its text, which the {@code jsonb} that Accrue writes doesn't.
   * So a query may take values out of such a document, but not give or print one.
   */
  void requireNoJsonText(Plan plan) {
    if (textToJsonLine == 0 || !binding.tables.holdsJsonAsJsonb()) {
      return;
    }
    Stream<SqlType> printed =
        Plans.expressions(plan)
            .filter(expr -> expr instanceof Expr.Call call && call.function().equals("print"))
            .map(call -> call.children().get(0).type());
    if (Stream.concat(plan.outputs().stream().map(slot -> slot.type()), printed)
        .anyMatch(CastBinder::holdsJson)) {
      throw refusal("json", "it keeps the order of keys and the spaces, and Accrue stores jsonb")
          .withHelp("cast to jsonb")
          .at(binding.locate(textToJsonLine));
    }
  }

  private static boolean holdsJson(SqlType type) {
    return type.equals(SqlType.JSON)
        || type.fields().stream().anyMatch(field -> holdsJson(field.type()));
  }

  private static AccrueException refusal(String type, String why) {
    return new AccrueException(
        ErrorCode.UNSUPPORTED, "this cast to " + type + " isn't supported: " + why);
  }
}
