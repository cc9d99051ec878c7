package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.python.Values;
import java.time.DateTimeException;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs templates and macros against one set of globals, within limits. For one thread. */
public final class Rendering {
  static final int MAX_DEPTH = 100;
  static final int MAX_STEPS = 5_000_000;

  private final Globals globals;
  private final Deque<Location> calls = new ArrayDeque<>();

  /** While a YAML value is rendered, the last filter such as {@code as_bool} that each text met. */
  private @Nullable Map<String, String> marks;

  private int steps;

  public Rendering(Globals globals) {
    this.globals = globals;
  }

  public SqlText render(Template template) {
    return run(template).asSql(template.file());
  }

  /**
   * Renders as dbt renders YAML: a lone expression keeps its type, and {@code as_bool}, {@code
   * as_number} and {@code as_native} convert a text that is the whole output.
   */
  public Object evaluate(Template template) {
    Map<String, String> before = marks;
    Map<String, String> own = new HashMap<>();
    marks = own;
    try {
      Object value = run(template).asValue();
      String filter = own.get(value.toString());
      return filter == null || !(value instanceof String text)
          ? value
          : at(template.origin(), () -> Filters.convert(filter, text));
    } finally {
      marks = before;
    }
  }

  /** The macro as a function that sees this rendering's globals. */
  public Invocable bind(Macro macro) {
    return macro.closure(new Scope(this, null));
  }

  /** Calls a macro from outside any template. */
  public Object call(Macro macro, Arguments arguments) {
    return guarded(macro.location(), () -> bind(macro).call(arguments));
  }

  /** The outermost call in progress, which is in the template itself; null if there is none. */
  public @Nullable Location callSite() {
    return calls.peekLast();
  }

  private Output run(Template template) {
    Output out = new Output();
    try {
      guarded(Location.of(template.file()), () -> template.body().run(new Scope(this, null), out));
    } catch (Macro.Return stray) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, Location.of(template.file()), "return() is used outside a macro");
    }
    return out;
  }

  Object call(Object function, Arguments arguments, Location location) {
    if (tolerates(function)) {
      return function;
    }
    step();
    calls.push(location);
    try {
      return at(
          location,
          () -> {
            if (calls.size() > MAX_DEPTH) {
              throw new AccrueException(
                  ErrorCode.TEMPLATE, "macros call each other more than " + MAX_DEPTH + " deep");
            }
            return Values.call(function, arguments);
          });
    } catch (AccrueException failure) {
      throw calls.size() == 1 ? calledFrom(location, failure) : failure;
    } finally {
      calls.pop();
    }
  }

  private static AccrueException calledFrom(Location call, AccrueException failure) {
    Diagnostic inner = failure.diagnostic();
    Location place = inner.location();
    return place == null || place.file().equals(call.file())
        ? failure
        : new AccrueException(
            ErrorCode.TEMPLATE,
            new Diagnostic(inner.reason() + " (called from " + call + ")", place, inner.help()),
            failure.getCause());
  }

  /** Counts a call or a loop's turn. */
  void step() {
    if (++steps > MAX_STEPS) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, "the template takes more than " + MAX_STEPS + " turns and calls");
    }
  }

  boolean tolerates(Object value) {
    return value instanceof Undefined && globals.toleratesUndefined();
  }

  Object mark(String filter, Object value) {
    if (marks == null) {
      return value;
    }
    String text = Printer.str(value);
    marks.put(text, filter);
    return text;
  }

  @Nullable Object global(String name) {
    Object value = globals.get(name);
    return value != null ? value : Builtins.find(name);
  }

  Collection<String> names() {
    return globals.names();
  }

  /** Places the work's failure, unless it knows a narrower place. */
  static <T> T at(Location location, Supplier<T> work) {
    AccrueException failure;
    try {
      return work.get();
    } catch (AccrueException e) {
      failure = e;
    } catch (ArithmeticException e) {
      failure =
          new AccrueException(
              ErrorCode.TEMPLATE, "a number is too large: whole numbers have 64 bits", e);
    } catch (DateTimeException e) {
      failure = new AccrueException(ErrorCode.TEMPLATE, "bad date or time: " + e.getMessage(), e);
    }
    throw location.file().equals(Template.BUILT_IN) ? failure : failure.at(location);
  }

  static <T> T guarded(Location location, Supplier<T> work) {
    try {
      return at(location, work);
    } catch (StackOverflowError e) {
      throw new AccrueException(
          ErrorCode.TEMPLATE, location, "the template, or a value in it, is nested too deeply");
    }
  }
}
