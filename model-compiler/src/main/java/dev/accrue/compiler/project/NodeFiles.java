package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.project.DbtPackage.SourceFile;
import dev.accrue.compiler.project.Node.Kind;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one package's files into drafts. */
final class NodeFiles {
  private static final Pattern PYTHON_CALL =
      Pattern.compile("dbt\\.((?:ref|source)\\((?:\\s*[\"'][^\"']*[\"']\\s*,?)+\\))");
  private static final Pattern PYTHON_SETTING = Pattern.compile("dbt\\.config\\([^)]*\\)");
  private static final Pattern PYTHON_NAME =
      Pattern.compile(
          "\\b(?:schema|alias|database|enabled)\\s*=\\s*(?:[\"'][^\"']*[\"']|True|False)");

  private final DbtPackage owner;
  private final Drafting drafting;
  private final Properties properties;
  private final GenericTests tests;
  private final List<Draft> drafts = new ArrayList<>();

  NodeFiles(DbtPackage owner, Drafting drafting, Properties properties) {
    this.owner = owner;
    this.drafting = drafting;
    this.properties = properties;
    this.tests = new GenericTests(owner, drafting);
  }

  List<Draft> read() {
    for (Properties.Entry source : properties.sources()) {
      source
          .values()
          .mappings("tables")
          .forEach(table -> add(drafting.source(owner, source, table), source));
    }
    models();
    owner
        .files("seed-paths", "seeds", "csv")
        .forEach(file -> add(Kind.SEED, "seeds", file, file.stem(), "", null));
    snapshots();
    owner
        .files("analysis-paths", "analyses", "sql")
        .forEach(file -> addSql(Kind.ANALYSIS, "analyses", file));
    owner.files("test-paths", "tests", "sql").stream()
        .filter(file -> !Setup.isGenericTest(file) && file.folders().indexOf("fixtures") != 0)
        .forEach(file -> addSql(Kind.TEST, "data_tests", file));
    properties.unitTests().forEach(this::addUnitTest);
    properties.warnOfUnused(drafts.stream().map(draft -> draft.node().name()).toList());
    return drafts;
  }

  private void models() {
    List<SourceFile> files = owner.files("model-paths", "models", "sql", "py");
    Map<String, Version> versions =
        Version.byFile(
            properties.all("models"),
            files.stream().map(SourceFile::stem).collect(Collectors.toSet()));
    for (SourceFile file : files) {
      Version version = versions.get(file.stem());
      if (version != null) {
        addVersion(file, version);
      } else if (file.is("py")) {
        String code = file.text();
        add(Kind.PYTHON_MODEL, "models", file, file.stem(), code, parse(pythonAsJinja(code), file));
      } else {
        addSql(Kind.MODEL, "models", file);
      }
    }
  }

  /** The calls of a Python model that say what it reads and where its table is. */
  private static String pythonAsJinja(String code) {
    Stream<String> references = PYTHON_CALL.matcher(code).results().map(call -> call.group(1));
    Stream<String> settings =
        PYTHON_SETTING
            .matcher(code)
            .results()
            .flatMap(call -> PYTHON_NAME.matcher(call.group()).results())
            .map(setting -> "config(" + setting.group() + ")");
    return Stream.concat(references, settings)
        .map(call -> "{{ " + call + " }}")
        .collect(Collectors.joining());
  }

  private void snapshots() {
    Set<String> named = new HashSet<>();
    for (SourceFile file : owner.files("snapshot-paths", "snapshots", "sql")) {
      String code = file.text();
      parse(code, file)
          .snapshots()
          .forEach(
              (name, body) -> {
                named.add(name);
                add(Kind.SNAPSHOT, "snapshots", file, name, code, body);
              });
    }
    for (Properties.Entry entry : properties.all("snapshots")) {
      String name = entry.values().requiredText("name");
      if (entry.values().containsKey("relation") && !named.contains(name)) {
        String code = "select * from {{ " + entry.values().requiredText("relation") + " }}";
        add(
            Kind.SNAPSHOT,
            "snapshots",
            entry.file(),
            name,
            code,
            Template.parse(code, entry.values().location("relation")));
      }
    }
  }

  /** Of a model with versions, each gets a test of its own. */
  private void addUnitTest(Properties.Entry entry) {
    Mapping test =
        entry
            .values()
            .allowOnly(
                List.of(
                    "name",
                    "description",
                    "model",
                    "given",
                    "expect",
                    "overrides",
                    "config",
                    "versions"));
    String model = test.requiredText("model");
    List<@Nullable String> versions = new ArrayList<>();
    properties.all("models").stream()
        .map(Properties.Entry::values)
        .filter(described -> model.equals(described.text("name")))
        .forEach(
            described ->
                described
                    .mappings("versions")
                    .forEach(version -> versions.add(version.requiredText("v"))));
    Mapping chosen = test.mapping("versions").allowOnly(List.of("include", "exclude"));
    if (versions.isEmpty()) {
      versions.add(null);
    } else if (chosen.containsKey("include")) {
      versions.retainAll(chosen.texts("include"));
    }
    versions.removeAll(chosen.texts("exclude"));
    for (String version : versions) {
      String name = test.requiredText("name") + (version == null ? "" : "_v" + version);
      Node node =
          drafting.outline(
              Kind.UNIT_TEST,
              fqn(owner, entry.file(), model, name),
              model + "." + name,
              test.location(),
              "",
              test,
              Properties.configLayers(test));
      Reference tested = new Reference(false, null, model, version, test.location("model"));
      drafts.add(new Draft(node.with(name, List.of()), null, List.of(tested), List.of()));
    }
  }

  private void addVersion(SourceFile file, Version version) {
    String code = file.text();
    String name = version.model() + ".v" + version.number();
    List<String> fqn = fqn(owner, file, version.model(), "v" + version.number());
    Node outline =
        drafting.outline(
            Kind.MODEL,
            fqn,
            name,
            Location.of(file.shown()),
            code,
            version.properties(),
            version.layers());
    add(
        drafting.finish(
            version.isLatest() ? outline.with(version.model(), List.of()) : outline,
            parse(code, file),
            version.layers(),
            version.isLatest() ? List.of(name, version.model()) : List.of(name)),
        properties.take("models", version.model()));
  }

  private void addSql(Kind kind, String section, SourceFile file) {
    String code = file.text();
    add(kind, section, file, file.stem(), code, parse(code, file));
  }

  private void add(
      Kind kind,
      String section,
      SourceFile file,
      String name,
      String code,
      @Nullable Template template) {
    Location location = Location.of(file.shown());
    Properties.Entry entry = properties.take(section, name);
    Mapping described = entry == null ? Mapping.empty(location) : entry.values();
    List<Mapping> layers = Properties.configLayers(described);
    Node outline =
        drafting.outline(kind, fqn(owner, file, name), name, location, code, described, layers);
    List<String> keys = kind == Kind.TEST || kind == Kind.ANALYSIS ? List.of() : List.of(name);
    add(drafting.finish(outline, template, layers, keys), entry);
  }

  private void add(Draft draft, Properties.@Nullable Entry entry) {
    drafts.add(draft);
    if (entry != null && draft.isEnabled()) {
      drafts.addAll(tests.of(draft, entry.file()));
    }
  }

  private static Template parse(String code, SourceFile file) {
    return Template.parse(code, Location.of(file.shown()));
  }

  static List<String> fqn(DbtPackage owner, SourceFile file, String... names) {
    return Stream.of(List.of(owner.name()), file.folders(), List.of(names))
        .flatMap(List::stream)
        .toList();
  }
}
