package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One call on its way into one target's SQL. */
record CallWriter(Expr expr, Dialect target, Function<Expr, String> operand, String over) {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{(#?\\d|[a-z]+|\\*)}");
  private static final Pattern OPEN_BEFORE =
      Pattern.compile("(?:[(\\[]|, |\\b(?:when|then|else) |\\{distinct})$");
  private static final Pattern OPEN_AFTER =
      Pattern.compile("[),\\]]| (?:as|when|then|else|end)\\b|\\{order}");

  List<Expr> arguments() {
    return expr instanceof AggregateCall call ? call.arguments() : expr.children();
  }

  Expr get(int position) {
    return arguments().get(position);
  }

  SqlType type() {
    return expr.type();
  }

  SqlType type(int position) {
    return get(position).type();
  }

  DatePart part(int position) {
    return DatePart.of(get(position));
  }

  boolean on(Dialect other) {
    return target == other;
  }

  String sql(Expr value) {
    return operand.apply(value);
  }

  String string(String text) {
    return Literals.string(target, text);
  }

  List<String> argumentSql() {
    boolean bare = constantsNeedNoCast();
    return arguments().stream().map(argument -> argumentSql(argument, bare)).toList();
  }

  private String argumentSql(Expr argument, boolean bare) {
    return bare
            && argument instanceof Literal literal
            && literal.value() instanceof Long value
            && value != Long.MIN_VALUE
        ? value.toString()
        : sql(argument);
  }

  /** An integer constant's width doesn't show in a comparison, or beside a 64-bit operand. */
  private boolean constantsNeedNoCast() {
    return expr instanceof Call
        && (type().equals(BOOLEAN)
            || (type().equals(INT64)
                && arguments().stream()
                    .anyMatch(a -> !(a instanceof Literal) && a.type().equals(INT64))));
  }

  /**
   * Fills a template, adding parentheses where an argument needs them. {@code {0}} is an argument,
   * {@code {#0}} the same as a 32-bit integer, {@code {*}} all of them, {@code {type}} the call's
   * type, and {@code {a}}, {@code {b}}, ... are the extras: expressions, or SQL to take as it is.
   * In an aggregate, {@code {distinct}}, {@code {order}} and {@code {over}} are its clauses.
   */
  String fill(String template, Object... extras) {
    Map<String, String> written = new HashMap<>();
    return PLACEHOLDER
        .matcher(template)
        .replaceAll(
            match -> {
              String key = match.group(1);
              String text = written.computeIfAbsent(key, k -> placeholder(k, extras));
              boolean isOperand =
                  Character.isDigit(key.charAt(key.length() - 1))
                      || (key.matches("[a-z]") && extras[key.charAt(0) - 'a'] instanceof Expr);
              boolean delimited =
                  OPEN_BEFORE.matcher(template).region(0, match.start()).find()
                      && OPEN_AFTER
                          .matcher(template)
                          .region(match.end(), template.length())
                          .lookingAt();
              return Matcher.quoteReplacement(
                  isOperand && !delimited ? enclose(target, text) : text);
            });
  }

  /** Fills the target's own of four templates. */
  String pick(String bigQuery, String redshift, String postgres, String duckDb, Object... extras) {
    return fill(TypeNames.pick(target, bigQuery, redshift, postgres, duckDb), extras);
  }

  private String placeholder(String key, Object[] extras) {
    char last = key.charAt(key.length() - 1);
    if (Character.isDigit(last)) {
      Expr argument = get(last - '0');
      if (key.length() == 1) {
        return argumentSql(argument, constantsNeedNoCast());
      }
      return argument instanceof Literal literal && literal.value() != null
          ? argumentSql(argument, true)
          : sql(on(BIGQUERY) ? argument : cast(argument, INT32));
    }
    return switch (key) {
      case "*" -> String.join(", ", argumentSql());
      case "type" -> TypeNames.write(target, type());
      case "distinct" -> aggregate().distinct() ? "distinct " : "";
      case "order" ->
          aggregate().order().isEmpty() ? "" : " order by " + order(aggregate().order());
      case "over" -> over;
      default ->
          extras[last - 'a'] instanceof Expr extra ? sql(extra) : extras[last - 'a'].toString();
    };
  }

  AggregateCall aggregate() {
    return (AggregateCall) expr;
  }

  String order(List<SortKey> order) {
    List<SortKey> keys = on(BIGQUERY) ? Functions.withLowestNulls(order) : order;
    if (on(BIGQUERY) && expr instanceof AggregateCall call && call.distinct()) {
      // It may be sorted only by its argument, whose NULLs the caller has left out.
      keys = keys.stream().filter(key -> call.arguments().contains(key.expr())).toList();
    }
    return keys.stream().map(key -> Functions.write(key, target, operand)).collect(joining(", "));
  }

  /** Casts to the call's type. BigQuery has one integer and one float type, so seldom needs to. */
  String typed(String sql) {
    boolean needless =
        on(BIGQUERY)
            && (type().kind() != Kind.DECIMAL
                || arguments().stream()
                    .filter(argument -> argument.type().kind() == Kind.DECIMAL)
                    .allMatch(argument -> Casts.sameIn(target, argument.type(), type())));
    return needless ? sql : Literals.cast(target, sql, type());
  }

  /** SQL that orders by code point if it is text; only PostgreSQL might do otherwise. */
  static String collated(Dialect target, SqlType type, String sql) {
    return target == POSTGRES && type.kind() == Kind.STRING
        ? enclose(target, sql) + " collate \"C\""
        : sql;
  }

  /** Undoes {@link #collated} on a result, whose letter case would else follow the C locale. */
  String uncollated(String sql) {
    return on(POSTGRES) && type().kind() == Kind.STRING
        ? enclose(target, sql) + " collate \"default\""
        : sql;
  }

  AccrueException unsupported(String what) {
    return new AccrueException(
        ErrorCode.UNSUPPORTED, what + " has no faithful translation to " + target.adapterType());
  }

  static AccrueException tooLarge(String function) {
    return new AccrueException(
            ErrorCode.UNSUPPORTED,
            "the expression around '" + function + "' is too large or too deeply nested")
        .withHelp("compute a part of it in a model of its own");
  }

  static String enclose(Dialect target, String sql) {
    String outer = outerText(target, sql);
    boolean whole =
        (outer.indexOf(' ') < 0 && !outer.startsWith("-") && !outer.startsWith("~"))
            || outer.matches("(?:date|datetime|time|timestamp|timestamptz|numeric|bignumeric) ''");
    return whole ? sql : "(" + sql + ")";
  }

  /** The SQL without what stands between its brackets and quotes. */
  static String outerText(Dialect target, String sql) {
    StringBuilder outer = new StringBuilder();
    int depth = 0;
    char quote = 0;
    boolean escaped = false;
    for (int i = 0; i < sql.length(); i++) {
      char c = sql.charAt(i);
      if (quote != 0 && (escaped || c != quote)) {
        escaped =
            !escaped && c == '\\' && (target == BIGQUERY || (target == REDSHIFT && quote == '\''));
        continue;
      }
      quote = quote == 0 && (c == '\'' || c == '"' || c == '`') ? c : 0;
      depth -= c == ')' || c == ']' ? 1 : 0;
      if (depth == 0) {
        outer.append(c);
      }
      depth += c == '(' || c == '[' ? 1 : 0;
    }
    return outer.toString();
  }
}
