package dev.accrue.compiler.context;

import com.google.common.collect.Lists;
import com.google.common.io.Resources;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.jinja.Macro;
import dev.accrue.compiler.jinja.Rendering;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Instance;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Undefined;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The macros of a project, its packages and Accrue, found as dbt finds them. */
public final class Macros {
  private static final String DBT = "dbt";
  private static final String UTILS = "dbt_utils";

  private final String root;
  private final Map<String, List<String>> searchOrders;
  private final Map<String, Map<String, Macro>> byPackage = new HashMap<>();

  /**
   * Starts with Accrue's own macros.
   *
   * @param packages every installed package, the project first
   * @param searchOrders the project's {@code dispatch} setting
   */
  public Macros(List<String> packages, Map<String, List<String>> searchOrders) {
    this.root = packages.get(0);
    this.searchOrders = searchOrders;
    packages.forEach(name -> byPackage.put(name, new HashMap<>()));
    byPackage.put(DBT, new HashMap<>());
    List.of("dbt", "relations", "cross_database", "tests").forEach(file -> addBuiltIn(DBT, file));
    if (byPackage.putIfAbsent(UTILS, new HashMap<>()) == null) {
      addBuiltIn(UTILS, UTILS);
    }
  }

  private void addBuiltIn(String packageName, String file) {
    try {
      String source =
          Resources.toString(
              Resources.getResource(Macros.class, file + ".sql"), StandardCharsets.UTF_8);
      add(packageName, Template.parse(source, Location.of(Template.BUILT_IN)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void add(String packageName, Template file) {
    for (Macro macro : file.macros()) {
      Macro other = of(packageName).put(macro.name(), macro);
      if (other != null) {
        throw new AccrueException(
            ErrorCode.PROJECT,
            macro.location(),
            "macro '" + macro.name() + "' is also defined at " + other.location());
      }
    }
  }

  private Map<String, Macro> of(String packageName) {
    return byPackage.getOrDefault(packageName, Map.of());
  }

  /** What a name, bare or as {@code package.name}, means to a node of this package. */
  public @Nullable Macro find(String name, String from) {
    int dot = name.indexOf('.');
    if (dot >= 0) {
      return of(name.substring(0, dot)).get(name.substring(dot + 1));
    }
    for (String packageName : List.of(from, root, DBT)) {
      Macro macro = of(packageName).get(name);
      if (macro != null) {
        return macro;
      }
    }
    return null;
  }

  /** The bare names and packages that a node of this package can use. */
  public Set<String> names(String from) {
    Set<String> names = new HashSet<>(byPackage.keySet());
    List.of(from, root, DBT).forEach(packageName -> names.addAll(of(packageName).keySet()));
    return names;
  }

  /** A package as an object whose attributes are its macros; null if there is no such package. */
  public @Nullable Instance namespace(String packageName, Rendering rendering) {
    if (!byPackage.containsKey(packageName)) {
      return null;
    }
    return name -> {
      Macro macro = of(packageName).get(name);
      if (macro != null) {
        return rendering.bind(macro);
      } else if (name.equals("get")) {
        return Invocable.of(
            a -> {
              Macro wanted = of(packageName).get(a.text(0, "name"));
              return wanted == null ? a.get(1, "default", None.NONE) : rendering.bind(wanted);
            });
      }
      return missing(packageName + "." + name, packageName);
    };
  }

  /** Why there is no macro of this name, bare or as {@code package.name}. */
  public Undefined missing(String name, String from) {
    int dot = name.indexOf('.');
    return new Undefined(
        "there is no macro '" + name + "'",
        () -> {
          if (dot < 0) {
            return Suggestions.didYouMean(name, names(from));
          }
          String near =
              Suggestions.didYouMean(name.substring(dot + 1), of(name.substring(0, dot)).keySet());
          return near != null
              ? near
              : "packages are read from dbt_packages/, which 'dbt deps' fills";
        });
  }

  /** {@code adapter.dispatch}: the macro's version for this dialect, else its default. */
  public Macro dispatch(String name, @Nullable String namespace, String from, Dialect dialect) {
    List<String> prefixes =
        dialect == Dialect.REDSHIFT
            ? List.of("redshift__", "postgres__", "default__")
            : List.of(dialect.adapterType() + "__", "default__");
    List<String> places =
        namespace == null
                || !(byPackage.containsKey(namespace) || searchOrders.containsKey(namespace))
            ? List.of("")
            : Lists.transform(
                searchOrders.getOrDefault(namespace, List.of(root, namespace)),
                place -> place + ".");
    for (String place : places) {
      for (String prefix : prefixes) {
        Macro macro = find(place + prefix + name, from);
        if (macro != null) {
          return macro;
        }
      }
    }
    throw new AccrueException(
        ErrorCode.TEMPLATE,
        "adapter.dispatch found neither " + prefixes.get(0) + name + " nor default__" + name);
  }
}
