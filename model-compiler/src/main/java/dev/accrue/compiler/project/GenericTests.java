package dev.accrue.compiler.project;

import com.google.common.collect.Sets;
import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.python.Printer;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Turns the {@code data_tests} of a YAML entry into nodes, named as dbt names them. */
record GenericTests(DbtPackage owner, Drafting drafting) {
  /** Settings that older projects write among a test's arguments. */
  private static final Set<String> SETTINGS =
      Set.of(
          "severity",
          "tags",
          "enabled",
          "where",
          "limit",
          "warn_if",
          "error_if",
          "fail_calc",
          "store_failures",
          "store_failures_as",
          "meta",
          "database",
          "schema",
          "alias");

  private static final Set<String> NOT_ARGUMENTS =
      Set.of("name", "test_name", "description", "config", "arguments");
  private static final int MAX_ALIAS = 63;

  Collection<Draft> of(Draft tested, DbtPackage.SourceFile file) {
    Map<String, Draft> tests = new LinkedHashMap<>();
    Node node = tested.node();
    Consumer<Draft> add = test -> tests.put(test.node().id(), test);
    uses(node.properties()).forEach(use -> add.accept(draft(tested, file, use, null)));
    for (Node.DeclaredColumn column : node.columns()) {
      uses(column.properties()).forEach(use -> add.accept(draft(tested, file, use, column)));
    }
    return tests.values();
  }

  /** Each of the three spellings as keys, one of which is {@code test_name}. */
  private static List<Mapping> uses(Mapping entry) {
    List<Mapping> uses = new ArrayList<>();
    for (String key : List.of("tests", "data_tests")) {
      for (Object use : entry.list(key)) {
        if (use instanceof String name) {
          uses.add(Mapping.of(Map.of("test_name", name), entry.location(key)));
        } else if (use instanceof Mapping full && full.containsKey("test_name")) {
          uses.add(full);
        } else if (use instanceof Mapping named && named.size() == 1) {
          String name = named.keySet().iterator().next();
          uses.add(
              new Mapping.Builder(named.location())
                  .putAll(named.mapping(name))
                  .put("test_name", name, named.location())
                  .build());
        } else {
          throw new AccrueException(
                  ErrorCode.PROJECT,
                  use instanceof Mapping wrong ? wrong.location() : entry.location(key),
                  "a test is a name, or a name with its arguments below it")
              .withHelp("indent the arguments further than the test's name");
        }
      }
    }
    return uses;
  }

  private Draft draft(
      Draft tested, DbtPackage.SourceFile file, Mapping use, Node.@Nullable DeclaredColumn column) {
    Mapping.Builder given = new Mapping.Builder(use.location());
    Mapping.Builder settings = new Mapping.Builder(use.location());
    for (String key : Sets.difference(use.keySet(), NOT_ARGUMENTS)) {
      (SETTINGS.contains(key) ? settings : given).put(key, use.get(key), use.location(key));
    }
    List<Mapping> layers = new ArrayList<>();
    if (column != null) {
      boolean isQuoted = column.properties().flag("quote", false);
      Dialect dialect = tested.node().config().dialect();
      given.put(
          "column_name",
          isQuoted ? dialect.quote(column.name()) : column.name(),
          column.location());
      for (Mapping layer : Properties.configLayers(column.properties())) {
        layers.add(Mapping.of(Map.of("tags", layer.texts("tags")), column.location()));
      }
    }
    layers.add(drafting.rendered(owner, settings.putAll(use.mapping("config")).build()));
    Mapping arguments = given.putAll(use.mapping("arguments")).build();
    String test = use.requiredText("test_name");
    String name = use.text("name", name(test, tested, arguments));
    if (name.length() > MAX_ALIAS) {
      String alias = name.substring(0, 30) + "_" + BaseContext.md5(name);
      layers.add(0, Mapping.of(Map.of("alias", alias), use.location()));
    }
    Node outline =
        drafting.outline(
            Node.Kind.TEST,
            NodeFiles.fqn(owner, file, name),
            name,
            use.location(),
            "",
            use,
            layers);
    Object columnName = column != null ? column.name() : arguments.get("column_name");
    Node.Check check =
        new Node.Check(
            test, tested.node().id(), columnName instanceof String text ? text : null, arguments);
    String hash = BaseContext.md5(check + layers.toString()).substring(0, 10);
    return drafting.finish(outline.with(outline.id() + "." + hash, check), null, layers, List.of());
  }

  private static String name(String test, Draft tested, Mapping arguments) {
    int dot = test.lastIndexOf('.') + 1;
    String prefix = tested.node().kind() == Node.Kind.SOURCE ? "source_" : "";
    StringJoiner values = new StringJoiner("__");
    for (String key : new TreeSet<>(arguments.keySet())) {
      Object value = Values.of(arguments.get(key));
      Collection<?> parts =
          value instanceof Map<?, ?> map
              ? map.values()
              : value instanceof List<?> list ? list : List.of(value);
      parts.forEach(part -> values.add(Printer.str(part).replaceAll("\\W+", "_")));
    }
    String start =
        test.substring(0, dot) + prefix + test.substring(dot) + "_" + tested.keys().get(0);
    return start.replace('.', '_') + "_" + values;
  }
}
