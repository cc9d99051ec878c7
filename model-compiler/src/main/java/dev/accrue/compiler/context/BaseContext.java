package dev.accrue.compiler.context;

import com.google.common.hash.Hashing;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Secrets;
import dev.accrue.compiler.jinja.Globals;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Json;
import dev.accrue.compiler.python.Modules;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Tuple;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Yaml;
import java.nio.charset.StandardCharsets;
import java.time.DateTimeException;
import java.time.InstantSource;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What dbt offers wherever it renders Jinja, from profiles to models. */
public final class BaseContext implements Globals {
  private static final String SECRET_PREFIX = "DBT_ENV_SECRET_";

  /** Where a template's messages go. */
  public interface Messages {
    /** A line from {@code print()} or {@code log(info=true)}. */
    default void print(String line) {}

    /** A warning from {@code exceptions.warn()}. */
    default void warn(Diagnostic warning) {}
  }

  private final Map<String, String> environment;
  private final boolean mayReadSecrets;
  private final InstantSource clock;
  private final Messages messages;

  public BaseContext(
      Map<String, String> environment,
      boolean mayReadSecrets,
      InstantSource clock,
      Messages messages) {
    this.environment = environment;
    this.mayReadSecrets = mayReadSecrets;
    this.clock = clock;
    this.messages = messages;
  }

  @Override
  public @Nullable Object get(String name) {
    return switch (name) {
      case "modules" -> new Modules(clock);
      case "exceptions" -> (Instance) this::exception;
      case "dbt_version" -> "1.10.0";
      case "thread_id" -> Thread.currentThread().getName();
      default -> function(name);
    };
  }

  @Override
  public Collection<String> names() {
    return List.of(
        "modules",
        "exceptions",
        "env_var",
        "log",
        "print",
        "tojson",
        "fromjson",
        "toyaml",
        "fromyaml");
  }

  private @Nullable Invocable function(String name) {
    return switch (name) {
      case "env_var" -> this::environmentVariable;
      case "print" -> Invocable.action("", a -> messages.print(Printer.str(a.get(0, "msg"))));
      case "log" ->
          Invocable.action(
              "",
              a -> {
                if (a.flag(1, "info")) {
                  messages.print(Printer.str(a.get(0, "msg")));
                }
              });
      case "tojson" -> a -> Json.write(a.get(0, "value"), a.flag(2, "sort_keys"), -1);
      case "fromjson" -> a -> Json.read(a.text(0, "string")).orElse(fallback(a));
      case "toyaml" -> a -> Yaml.write(Values.plain(a.get(0, "value")));
      case "fromyaml" -> a -> orFallback(a, () -> Values.of(Yaml.value(a.text(0, "value"), name)));
      case "set" -> a -> orFallback(a, () -> new LinkedHashSet<>(Values.items(a.get(0, "value"))));
      case "set_strict" -> a -> new LinkedHashSet<>(Values.items(a.get(0, "value")));
      case "zip", "zip_strict" -> a -> Modules.zip(Modules.lists(a));
      case "write" -> a -> "";
      case "diff_of_two_dicts" -> BaseContext::difference;
      case "try_or_compiler_error" -> BaseContext::attempt;
      case "local_md5" -> a -> md5(a.text(0, "value"));
      default -> null;
    };
  }

  @SuppressWarnings("deprecation") // Names are made from it; it guards nothing.
  public static String md5(String text) {
    return Hashing.md5().hashString(text, StandardCharsets.UTF_8).toString();
  }

  /** For each key, the items of the first list that the second lacks, whatever the letter case. */
  private static Object difference(Arguments a) {
    Map<String, Object> other = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    Values.requireDict(a.get(1, "dict_b"))
        .forEach((key, items) -> other.put(Printer.str(key), items));
    Map<Object, Object> difference = Values.dict();
    Values.requireDict(a.get(0, "dict_a"))
        .forEach(
            (key, items) -> {
              List<Object> known = Values.items(other.getOrDefault(Printer.str(key), List.of()));
              List<Object> left = Values.items(items);
              left.removeIf(
                  item ->
                      known.stream()
                          .map(Printer::str)
                          .anyMatch(Printer.str(item)::equalsIgnoreCase));
              if (!left.isEmpty()) {
                difference.put(key, left);
              }
            });
    return difference;
  }

  private static Object attempt(Arguments a) {
    Object function = a.get(1, "func");
    try {
      return Values.call(
          function, new Arguments(a.positional().stream().skip(2).toList(), a.named()));
    } catch (AccrueException | DateTimeException e) {
      throw new AccrueException(ErrorCode.TEMPLATE, a.text(0, "message_if_exception").strip(), e);
    }
  }

  private static Object fallback(Arguments arguments) {
    return arguments.get(1, "default", None.NONE);
  }

  private static Object orFallback(Arguments arguments, Supplier<Object> attempt) {
    try {
      return attempt.get();
    } catch (AccrueException unfit) {
      return fallback(arguments);
    }
  }

  private Object environmentVariable(Arguments arguments) {
    String name = arguments.text(0, "var");
    if (name.startsWith(SECRET_PREFIX) && !mayReadSecrets) {
      throw new AccrueException(
          ErrorCode.TEMPLATE,
          name + " is a secret, which only profiles.yml and accrue.yml may read");
    }
    Object value =
        environment.containsKey(name) ? environment.get(name) : arguments.find(1, "default");
    if (value == null) {
      throw new AccrueException(
              ErrorCode.TEMPLATE, "the environment variable " + name + " is not set")
          .withHelp("set it, or give env_var() a default");
    }
    if (name.startsWith(SECRET_PREFIX)) {
      Secrets.add(value.toString());
    }
    return value;
  }

  private @Nullable Invocable exception(String name) {
    if (name.equals("warn")) {
      return Invocable.action(
          "", a -> messages.warn(new Diagnostic(Printer.str(a.get(0, "msg")).strip(), null, null)));
    } else if (name.startsWith("raise_")) {
      return a -> {
        throw new AccrueException(ErrorCode.TEMPLATE, Printer.str(a.get(0, "msg")).strip());
      };
    }
    // The others, such as relation_wrong_type, say what is wrong by their name.
    return a -> {
      throw new AccrueException(
          ErrorCode.TEMPLATE,
          name.replace('_', ' ') + ": " + Printer.str(new Tuple(a.positional())));
    };
  }
}
