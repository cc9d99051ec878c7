package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.Invocable;
import dev.accrue.compiler.python.Limits;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a package's YAML and Markdown files say about its nodes. */
final class Properties {
  private static final List<String> SECTIONS =
      List.of("models", "seeds", "snapshots", "analyses", "data_tests");
  private static final List<String> KEYS =
      List.of(
          "name",
          "description",
          "config",
          "columns",
          "tests",
          "data_tests",
          "meta",
          "tags",
          "docs",
          "versions",
          "latest_version",
          "constraints",
          "access",
          "data_type",
          "quote",
          "tables",
          "schema",
          "database",
          "identifier",
          "freshness",
          "loaded_at_field",
          "loader",
          "quoting");
  private static final Pattern DOCS =
      Pattern.compile(
          "\\{%-?\\s*docs\\s+(\\w+)\\s*-?%}(.*?)\\{%-?\\s*enddocs\\s*-?%}", Pattern.DOTALL);

  /** A node's entry in a file. */
  record Entry(Mapping values, DbtPackage.SourceFile file) {}

  private final Setup setup;
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private final Set<String> used = new HashSet<>();
  private final List<Entry> sources = new ArrayList<>();
  private final List<Entry> unitTests = new ArrayList<>();

  Properties(Setup setup, DbtPackage owner, Map<String, String> docs) {
    this.setup = setup;
    Map<String, Object> names =
        Map.of(
            "target", setup.describeTarget(setup.dialect),
            "project_name", owner.name(),
            "doc", Invocable.of(a -> doc(a, owner.name(), docs)));
    for (DbtPackage.SourceFile file : owner.filesAnywhere("yml", "yaml")) {
      Mapping document = Yaml.mapping(file.text(), file.shown());
      YamlTemplates templates = setup.templates(false, setup.vars(owner.name()), names);
      setup.warnings.addAll(
          document.misspelt(List.of("models", "seeds", "sources", "snapshots", "macros")));
      document
          .mappings("sources")
          .forEach(s -> sources.add(new Entry(checked(templates.render(s)), file)));
      for (String section : SECTIONS) {
        document
            .mappings(section)
            .forEach(e -> add(section, new Entry(checked(templates.render(e)), file)));
      }
      document
          .mappings("unit_tests")
          .forEach(test -> unitTests.add(new Entry(templates.render(test), file)));
    }
  }

  /** Every package's docs blocks, under {@code name} and {@code package.name}. */
  static Map<String, String> docs(Setup setup) {
    Map<String, String> docs = new HashMap<>();
    for (DbtPackage owner : setup.packages()) {
      for (DbtPackage.SourceFile file : owner.filesAnywhere("md")) {
        for (Matcher block = DOCS.matcher(file.text().replace("\r\n", "\n")); block.find(); ) {
          String text = block.group(2).replaceAll("\\{%-?\\s*(end)?raw\\s*-?%}", "").strip();
          docs.putIfAbsent(block.group(1), text);
          docs.put(owner.name() + "." + block.group(1), text);
        }
      }
    }
    return docs;
  }

  private static String doc(Arguments a, String from, Map<String, String> docs) {
    String name = Limits.join(".", a.positional(), Values::requireText);
    String text = docs.getOrDefault(from + "." + name, docs.get(name));
    if (text == null) {
      throw new AccrueException(ErrorCode.PROJECT, "there is no docs block '" + name + "'")
          .withHelp(Suggestions.didYouMean(name, docs.keySet()));
    }
    return text;
  }

  private Mapping checked(Mapping entry) {
    entry.requiredText("name");
    setup.warnings.addAll(entry.misspelt(KEYS));
    List.of("tables", "columns").forEach(key -> entry.mappings(key).forEach(this::checked));
    return entry;
  }

  private void add(String section, Entry entry) {
    String name = entry.values.requiredText("name");
    Entry other = entries.put(section + "." + name, entry);
    if (other != null) {
      throw new AccrueException(
          ErrorCode.PROJECT,
          entry.values.location(),
          "'" + name + "' is also described at " + other.values.location());
    }
  }

  List<Entry> sources() {
    return sources;
  }

  List<Entry> unitTests() {
    return unitTests;
  }

  List<Entry> all(String section) {
    return entries.entrySet().stream()
        .filter(entry -> entry.getKey().startsWith(section + "."))
        .map(Map.Entry::getValue)
        .toList();
  }

  /** A node's entry. dbt also takes a seed's or snapshot's under {@code models}. */
  @Nullable Entry take(String section, String name) {
    boolean isTable = section.equals("seeds") || section.equals("snapshots");
    String key =
        (isTable && !entries.containsKey(section + "." + name) ? "models" : section) + "." + name;
    used.add(key);
    return entries.get(key);
  }

  /** Warns of the entries that no node took. */
  void warnOfUnused(Collection<String> nodeNames) {
    entries.forEach(
        (key, entry) -> {
          if (!used.contains(key)) {
            String name = entry.values.requiredText("name");
            setup.warnings.add(
                new Diagnostic(
                    "'" + name + "' is described here, but has no file",
                    entry.values.location(),
                    Suggestions.didYouMean(name, nodeNames)));
          }
        });
  }

  /** An entry's {@code config}, after the keys that older projects write beside it. */
  static List<Mapping> configLayers(Mapping entry) {
    Mapping.Builder beside = new Mapping.Builder(entry.location());
    Stream.of("meta", "tags", "docs", "freshness", "loaded_at_field", "loaded_at_query", "quoting")
        .filter(entry::containsKey)
        .forEach(key -> beside.put(key, entry.get(key), entry.location(key)));
    return List.of(beside.build(), entry.mapping("config"));
  }

  static List<Node.DeclaredColumn> columns(Mapping entry) {
    return entry.mappings("columns").stream()
        .map(
            c ->
                new Node.DeclaredColumn(
                    c.requiredText("name"), c.text("data_type"), c.text("description", ""), c))
        .toList();
  }
}
