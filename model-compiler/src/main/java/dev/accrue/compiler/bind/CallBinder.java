package dev.accrue.compiler.bind;

import com.google.common.base.Ascii;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.SortKey;
import dev.accrue.compiler.expr.Frame;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.parse.Term;
import dev.accrue.compiler.parse.Term.Modifiers;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Binds calls of functions, aggregates and window functions. */
final class CallBinder {
  private static final int MAX_WINDOW_BASES = 100;

  private final TermBinder terms;
  private final Binding binding;
  private final Map<String, Term.Window> windows;
  private final @Nullable UnaryOperator<Expr> unnest;
  private int aggregateDepth;

  CallBinder(
      TermBinder terms, Map<String, Term.Window> windows, @Nullable UnaryOperator<Expr> unnest) {
    this.terms = terms;
    this.binding = terms.binding;
    this.windows = windows;
    this.unnest = unnest;
  }

  static boolean aggregates(Expr expr) {
    return expr.descendants()
        .anyMatch(node -> node instanceof AggregateCall || node instanceof Expr.RolledUp);
  }

  static boolean hasWindow(Expr expr) {
    return expr.descendants().anyMatch(Expr.WindowCall.class::isInstance);
  }

  boolean insideAggregate() {
    return aggregateDepth > 0;
  }

  Expr bind(Term.Call call) {
    String name = call.name();
    Dialect dialect = binding.dialect;
    if (Functions.isAggregate(dialect, name) || Functions.isWindowOnly(dialect, name)) {
      Term.Window window = call.modifiers().window();
      return window == null ? aggregate(call) : windowed(call, inherited(window, 0));
    }
    if (!call.modifiers().equals(Modifiers.NONE)) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, name + " isn't an aggregate or window function that Accrue knows");
    }
    if (name.equals("struct") || name.equals("struct_pack")) {
      return terms.struct(call.arguments(), true);
    }
    if (name.equals("grouping") || name.equals("grouping_id")) {
      return grouping(terms.bind(call.arguments()));
    }
    if (name.equals("unnest") || (name.equals("generate_series") && dialect != Dialect.DUCKDB)) {
      if (unnest == null || insideAggregate()) {
        throw new AccrueException(
            ErrorCode.SQL_MEANING, name + " gives rows, so it belongs in FROM or the select list");
      }
      return unnest.apply(elements(terms, call));
    }
    // Else a misspelt function's date part would be reported, as an unknown column.
    Functions.requireKnown(dialect, name);
    return Functions.bind(dialect, terms.binding.zone, name, arguments(call));
  }

  /** The array whose elements a function that gives rows stands for. */
  static Expr elements(TermBinder terms, Term.Call call) {
    List<Expr> arguments =
        call.arguments().stream().map(term -> terms.perRow(term, call.name())).toList();
    if (!call.modifiers().equals(Modifiers.NONE)
        || (call.name().equals("unnest") && arguments.size() != 1)) {
      throw new AccrueException(
          ErrorCode.UNSUPPORTED, call.name() + " isn't supported with these arguments");
    }
    return switch (call.name()) {
      case "unnest" -> arguments.get(0);
      case "generate_series", "range" ->
          Functions.bind(terms.binding.dialect, terms.binding.zone, call.name(), arguments);
      case "regexp_split_to_table", "string_to_table" ->
          Functions.bind(
              terms.binding.dialect,
              terms.binding.zone,
              call.name().replace("table", "array"),
              arguments);
      default ->
          throw new AccrueException(
              ErrorCode.UNSUPPORTED, "the table function " + call.name() + " isn't supported");
    };
  }

  /** One bit for each key, the last one's lowest. */
  private Expr grouping(List<Expr> keys) {
    return keys.stream()
        .<Expr>map(Expr.RolledUp::new)
        .reduce((high, low) -> binding.call("+", binding.call("*", high, Expr.Literal.of(2)), low))
        .orElseThrow(() -> new AccrueException(ErrorCode.SQL_MEANING, "GROUPING needs a key"));
  }

  private List<Expr> arguments(Term.Call call) {
    List<Term> written = byKeyword(call);
    List<Expr> arguments = new ArrayList<>();
    for (Term term : written) {
      String part =
          Functions.isDatePart(binding.dialect, call.name(), arguments.size())
              ? datePart(term)
              : null;
      arguments.add(part == null ? terms.bind(term) : Expr.Literal.of(Ascii.toLowerCase(part)));
    }
    return arguments;
  }

  private static @Nullable String datePart(Term term) {
    if (term instanceof Term.Call week
        && week.name().equals("week")
        && week.arguments().size() == 1) {
      String day = datePart(week.arguments().get(0));
      return day == null ? null : "week(" + day + ")";
    }
    return term instanceof Term.Name name && name.parts().size() == 1 ? name.last() : null;
  }

  /** Puts the arguments of SUBSTRING and TRIM that FROM and FOR introduce in their places. */
  private static List<Term> byKeyword(Term.Call call) {
    List<Term> arguments = new ArrayList<>();
    boolean substring = call.name().equals("substring");
    for (Term term : call.arguments()) {
      String label = term instanceof Term.Labeled labeled ? labeled.label() : "";
      Term value = term instanceof Term.Labeled labeled ? labeled.value() : term;
      if (label.equals("from") && call.name().endsWith("trim")) {
        arguments.add(0, value);
      } else if (substring && label.equals("for") && arguments.size() == 1) {
        arguments.addAll(List.of(new Term.Numeral("1", term.line()), value));
      } else {
        arguments.add(substring && (label.equals("from") || label.equals("for")) ? value : term);
      }
    }
    return arguments;
  }

  private Expr aggregate(Term.Call call) {
    if (!Functions.isAggregate(binding.dialect, call.name())) {
      throw new AccrueException(ErrorCode.SQL_MEANING, call.name() + " needs an OVER clause");
    }
    List<Expr> operands = new ArrayList<>();
    aggregateDepth++;
    Expr aggregate = function(call, operands);
    aggregateDepth--;
    operands.forEach(operand -> terms.requirePerRow(operand, "an aggregate", call.line()));
    return aggregate;
  }

  /** The call without its window. All that it reads is added to {@code operands}. */
  private Expr function(Term.Call call, List<Expr> operands) {
    Modifiers modifiers = call.modifiers();
    if (modifiers.limit() != null) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED, "LIMIT inside " + call.name() + " isn't supported")
          .withHelp("it is where only the first element is read: ... limit 1)[offset(0)]");
    }
    String name = call.name();
    List<Term> written = new ArrayList<>(call.arguments());
    Term last = written.isEmpty() ? null : written.get(written.size() - 1);
    if (name.equals("count") && written.size() == 1 && isPlainStar(last) && !modifiers.distinct()) {
      written.clear();
    } else if (name.equals("any_value")
        && last instanceof Term.Labeled having
        && having.label().startsWith("having ")) {
      name = having.label().endsWith("max") ? "max_by" : "min_by";
      written.set(written.size() - 1, having.value());
    }
    List<Expr> arguments =
        name.equals("count")
                && written.size() == 1
                && written.get(0).bare() instanceof Term.Row row
                && !row.values().isEmpty()
            ? List.of(terms.struct(row.values(), false))
            : terms.bind(written);
    Term condition = modifiers.filter();
    Expr filter =
        condition == null
            ? null
            : terms.condition(terms.bind(condition), "FILTER", condition.line()).expr();
    List<SortKey> order = sortKeys(modifiers.order());
    operands.addAll(arguments);
    order.forEach(key -> operands.add(key.expr()));
    if (filter != null) {
      operands.add(filter);
    }
    return Functions.bindAggregate(
        binding.dialect,
        binding.zone,
        modifiers.ignoreNulls() ? name + " ignore nulls" : name,
        arguments,
        modifiers.distinct(),
        filter,
        order);
  }

  private static boolean isPlainStar(@Nullable Term term) {
    return term instanceof Term.Star star && star.of() == null && star.except().isEmpty();
  }

  private List<SortKey> sortKeys(List<Term.Ordering> order) {
    return order.stream().map(by -> terms.sortKey(terms.bind(by.term()), by)).toList();
  }

  private Expr windowed(Term.Call call, Term.Window window) {
    List<Expr> operands = new ArrayList<>();
    Expr function = function(call, operands);
    List<Expr> partitionBy = terms.bind(window.partitionBy()).stream().map(binding::key).toList();
    List<SortKey> orderBy = sortKeys(window.orderBy());
    Term.Extent extent = window.frame();
    Frame frame =
        extent == null
            ? null
            : new Frame(
                extent.unit(), bound(extent.start()), bound(extent.end()), extent.exclusion());
    Expr windowed =
        replaceAggregates(
            function,
            operands.stream()
                .flatMap(operand -> operand.find(AggregateCall.class).stream())
                .toList(),
            aggregate ->
                new Expr.WindowCall((AggregateCall) aggregate, partitionBy, orderBy, frame));
    if (windowed.find(Expr.WindowCall.class).stream()
        .flatMap(found -> found.children().stream())
        .anyMatch(CallBinder::hasWindow)) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "a window function can't hold another");
    }
    return windowed;
  }

  /** In {@code sum(count(*)) over ()} the window is for the sum; the count is the query's own. */
  private static Expr replaceAggregates(
      Expr expr, List<AggregateCall> ofTheQuery, UnaryOperator<Expr> change) {
    if (expr instanceof AggregateCall) {
      return ofTheQuery.contains(expr) ? expr : change.apply(expr);
    }
    return expr.mapChildren(child -> replaceAggregates(child, ofTheQuery, change));
  }

  private Term.Window inherited(Term.Window window, int depth) {
    String name = window.base();
    if (name == null) {
      return window;
    }
    Term.Window named = windows.get(name);
    if (named == null) {
      throw new AccrueException(ErrorCode.SQL_MEANING, "unknown window '" + name + "'")
          .withHelp(Suggestions.didYouMean(name, windows.keySet()));
    }
    if (depth > MAX_WINDOW_BASES) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "window '" + name + "' builds on itself, or on too many others");
    }
    Term.Window base = inherited(named, depth + 1);
    if ((!window.partitionBy().isEmpty() && !base.partitionBy().isEmpty())
        || (!window.orderBy().isEmpty() && !base.orderBy().isEmpty())
        || (window.frame() != null && base.frame() != null)) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "a window can't replace a clause of window '" + name + "'");
    }
    return new Term.Window(
        null,
        window.partitionBy().isEmpty() ? base.partitionBy() : window.partitionBy(),
        window.orderBy().isEmpty() ? base.orderBy() : window.orderBy(),
        window.frame() == null ? base.frame() : window.frame());
  }

  private Frame.Bound bound(Term.Edge edge) {
    Term written = edge.distance();
    Expr distance = written == null ? null : terms.bind(written);
    if (distance != null && !(distance instanceof Expr.Literal)) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING, "the bounds of a window's frame must be constants");
    }
    boolean text = distance != null && distance.type().kind() == SqlType.Kind.STRING;
    return new Frame.Bound(
        edge.side(),
        distance != null && text ? binding.cast(distance, SqlType.INTERVAL) : distance);
  }
}
