package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One way to write a function in some dialects, with the rule that gives its type and meaning.
 *
 * @param required how many of the parameters must be given
 * @param repeats whether the last parameter may be given any number of times
 * @param topic the heading under which the reference lists it
 */
record Spelling(
    Set<Dialect> dialects,
    List<String> names,
    List<Param> params,
    int required,
    boolean repeats,
    Use use,
    String topic,
    Function<Site, Expr> binder) {

  /** Where a function may stand. */
  enum Use {
    SCALAR,
    AGGREGATE,
    WINDOW
  }

  private static final Pattern SIGNATURE = Pattern.compile("(?:([a-z ]+): )?(.+)\\((.*)\\)");
  private static final Map<String, Dialect> DIALECTS =
      Map.of("bq", BIGQUERY, "rs", REDSHIFT, "pg", POSTGRES, "duck", DUCKDB);

  /**
   * Reads a signature such as {@code rs pg: substr, substring(text, count, count?)}: the dialects
   * (all, if none is named), the names, and {@link Param}s that may end in {@code ?} or {@code
   * ...}.
   */
  static Spelling parse(String signature, Use use, String topic, Function<Site, Expr> binder) {
    Matcher parts = SIGNATURE.matcher(signature);
    if (!parts.matches()) {
      throw new IllegalArgumentException(signature);
    }
    Set<Dialect> dialects = EnumSet.copyOf(DIALECTS.values());
    if (parts.group(1) != null) {
      dialects.retainAll(
          Splitter.on(' ').splitToStream(parts.group(1)).map(DIALECTS::get).toList());
    }
    List<String> params = Splitter.on(", ").omitEmptyStrings().splitToList(parts.group(3));
    return new Spelling(
        dialects,
        Splitter.on(", ").splitToList(parts.group(2)),
        params.stream()
            .map(
                param ->
                    Param.valueOf(CharMatcher.anyOf("?.").trimFrom(param).toUpperCase(Locale.ROOT)))
            .toList(),
        (int) params.stream().filter(param -> !param.contains("?")).count(),
        parts.group(3).endsWith("..."),
        use,
        topic,
        binder);
  }

  Param param(int position) {
    return params.get(Math.min(position, params.size() - 1));
  }

  /** The arguments as the parameters want them, or null if they don't fit. */
  @Nullable List<Expr> accept(Site site, boolean convert) {
    List<Expr> arguments = site.arguments();
    if (arguments.size() < required || (arguments.size() > params.size() && !repeats)) {
      return null;
    }
    List<Expr> accepted = new ArrayList<>();
    for (Expr argument : arguments) {
      Expr fitted = param(accepted.size()).accept(site, argument, convert);
      if (fitted == null) {
        return null;
      }
      accepted.add(fitted);
    }
    return accepted;
  }

  /** The parameters, as messages and the reference show them. */
  String parameters() {
    return IntStream.range(0, params.size())
        .mapToObj(i -> i < required ? params.get(i).label() : "[" + params.get(i).label() + "]")
        .collect(joining(", ", "(", repeats ? ", ...)" : ")"));
  }
}
