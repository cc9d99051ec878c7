package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/** Every entry by its own name, and every spelling by the name that queries use. */
final class FunctionTable {
  static final FunctionTable INSTANCE = new FunctionTable().fill();

  private static final int MAX_NODES = 200_000;

  private final Map<String, Entry> entries = new HashMap<>();
  private final Map<String, List<Spelling>> byName = new HashMap<>();
  private final List<Spelling> spellings = new ArrayList<>();
  private String topic = "";
  private Spelling.Use use = Spelling.Use.SCALAR;

  private FunctionTable fill() {
    topic("Conditions", Conditionals::define, Comparisons::define);
    topic("Numbers", Casts::define, TextCasts::define, Printing::define, Arithmetic::define);
    topic(
        "Numbers",
        DecimalArithmetic::define,
        Rounding::define,
        MathFunctions::define,
        SafeCalls::define);
    topic("Text", StringFunctions::define, Substrings::define, Templates::define);
    topic("Patterns", LikePatterns::define, Regexes::define);
    topic("Hashes and bytes", ByteFunctions::define);
    topic("Dates and times", Moments::define, DateParts::define, MomentArithmetic::define);
    topic("Dates and times", IntervalFunctions::define, Zones::define, MomentFormats::define);
    topic(
        "JSON",
        JsonFunctions::define,
        JsonSpellings::define,
        NestedAsJson::define,
        Containment::defineForJson);
    topic(
        "Arrays, structs and maps",
        NestedFunctions::define,
        ArrayFunctions::define,
        Containment::defineForArrays,
        Series::define);
    use = Spelling.Use.AGGREGATE;
    topic("Aggregates", MergeableAggregates::define, WarehouseAggregates::define);
    use = Spelling.Use.WINDOW;
    topic("Window functions", WindowFunctions::define);
    return this;
  }

  @SafeVarargs
  private void topic(String heading, Consumer<FunctionTable>... groups) {
    topic = heading;
    for (Consumer<FunctionTable> group : groups) {
      group.accept(this);
    }
  }

  Entry define(String name) {
    Entry entry = new Entry(this, name);
    if (entries.put(name, entry) != null) {
      throw new IllegalStateException(name + " is defined twice");
    }
    return entry;
  }

  /** Adds a spelling. Of those that accept a call's arguments, the first wins. */
  void spell(String signature, Function<Site, Expr> binder) {
    Spelling spelling = Spelling.parse(signature, use, topic, binder);
    spellings.add(spelling);
    spelling
        .names()
        .forEach(name -> byName.computeIfAbsent(name, n -> new ArrayList<>()).add(spelling));
  }

  Entry entry(String name) {
    return requireNonNull(entries.get(name), name);
  }

  int revision(String name) {
    Entry entry = entries.get(name);
    return entry == null ? 0 : entry.revision();
  }

  List<Spelling> spellings() {
    return spellings;
  }

  List<Spelling> spellings(Dialect dialect, String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return byName.getOrDefault(dialect == BIGQUERY ? withoutSafe(lower) : lower, List.of()).stream()
        .filter(spelling -> spelling.dialects().contains(dialect))
        .toList();
  }

  private static String withoutSafe(String name) {
    return name.startsWith(SafeCalls.PREFIX) ? name.substring(SafeCalls.PREFIX.length()) : name;
  }

  Expr bind(Site site) {
    requireKnown(site.dialect(), site.name());
    List<Spelling> candidates = spellings(site.dialect(), site.name());
    for (boolean convert : new boolean[] {false, true}) {
      for (Spelling spelling : candidates) {
        List<Expr> accepted = spelling.accept(site, convert);
        if (accepted != null) {
          Site fitted =
              new Site(
                  site.dialect(),
                  site.zone(),
                  withoutSafe(site.name()),
                  accepted,
                  site.distinct(),
                  site.filter(),
                  site.order());
          Expr bound = spelling.binder().apply(fitted);
          requireModestSize(site, bound);
          return fitted.name().equals(site.name()) ? bound : SafeCalls.of(fitted, bound);
        }
      }
    }
    String given = site.arguments().stream().map(a -> a.type().toString()).collect(joining(", "));
    throw new AccrueException(
            ErrorCode.SQL_MEANING, "'" + site.name() + "' can't take (" + given + ")")
        .withHelp(
            candidates.stream()
                .map(Spelling::parameters)
                .distinct()
                .collect(joining(" or ", "it takes ", "")));
  }

  /** Some meanings repeat an argument, so nesting them doubles the expression each time. */
  private static void requireModestSize(Site site, Expr bound) {
    ArrayDeque<Expr> open = new ArrayDeque<>(List.of(bound));
    for (int nodes = 0; !open.isEmpty(); nodes++) {
      if (nodes > MAX_NODES) {
        throw CallWriter.tooLarge(site.name());
      }
      open.pop().children().forEach(open::push);
    }
  }

  void requireKnown(Dialect dialect, String name) {
    if (!spellings(dialect, name).isEmpty()) {
      return;
    }
    List<String> known =
        byName.keySet().stream().filter(n -> !spellings(dialect, n).isEmpty()).toList();
    String others =
        Arrays.stream(Dialect.values())
            .filter(other -> !spellings(other, name).isEmpty())
            .map(Dialect::adapterType)
            .collect(joining(" and "));
    String help =
        others.isEmpty()
            ? Suggestions.didYouMean(name, known)
            : "it belongs to " + others + "; the project's dialect is set in accrue.yml";
    throw new AccrueException(
            ErrorCode.UNSUPPORTED,
            "function '"
                + name
                + "' is unknown or not supported in "
                + dialect.adapterType()
                + " SQL")
        .withHelp(help == null ? "docs/functions.md lists the supported functions" : help);
  }
}
