package dev.accrue.compiler.project;

import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.context.Macros;
import dev.accrue.compiler.context.Naming;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Secrets;
import dev.accrue.compiler.jinja.Globals;
import dev.accrue.compiler.jinja.Rendering;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.compiler.yaml.Yaml;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** All that is known before any model is read: packages, target, variables and macros. */
final class Setup {
  private static final BaseContext.Messages SILENT = WarehouseAccess.NONE;
  private static final List<String> KEYS =
      List.of(
          "name",
          "version",
          "config-version",
          "profile",
          "model-paths",
          "seed-paths",
          "test-paths",
          "macro-paths",
          "snapshot-paths",
          "analysis-paths",
          "docs-paths",
          "target-path",
          "models",
          "seeds",
          "snapshots",
          "sources",
          "tests",
          "data_tests",
          "unit_tests",
          "analyses",
          "vars",
          "dispatch",
          "on-run-start",
          "on-run-end",
          "quoting",
          "flags",
          "packages-install-path");

  final ProjectOptions options;
  final Profile profile;
  final Dialect dialect;
  final Settings settings;
  final Naming naming;
  final Macros macros;
  final Invocation loading = Invocation.now();
  final List<Diagnostic> warnings = new ArrayList<>();
  private final Mapping commandLineVars;
  private final Map<String, DbtPackage> packages = new LinkedHashMap<>();
  private final String profileName;

  Setup(ProjectOptions options) {
    this.options = options;
    Path dir = options.dir();
    if (!Files.isRegularFile(dir.resolve(DbtPackage.FILE))) {
      throw new AccrueException(ErrorCode.PROJECT, "there is no " + DbtPackage.FILE + " in " + dir)
          .withHelp("pass --project-dir, or start a project with 'accrue init'");
    }
    commandLineVars = Yaml.mapping(Objects.requireNonNullElse(options.vars(), ""), "--vars");
    Mapping file = DbtPackage.readYaml(dir.resolve(DbtPackage.FILE), DbtPackage.FILE);
    YamlTemplates withSecrets = templates(true, List.of(commandLineVars), Map.of());
    Location named = file.location("profile");
    profileName = String.valueOf(withSecrets.value(file.text("profile", ""), named));
    profile = Profile.read(options, profileName, withSecrets);
    Dialect target = profile.target().dialect();
    Map<String, Object> names = Map.of("target", describeTarget(target));
    Mapping own = templates(true, List.of(commandLineVars), names).render(readSettings(dir));
    Secrets.addFrom(profile.target().settings());
    Secrets.addFrom(own);
    settings = new Settings(own, target);
    dialect =
        Profile.dialect(
            own.text("dialect", profile.defaultDialect().adapterType()), own.location("dialect"));
    naming =
        new Naming(
            target,
            profile.database(),
            dialect != target || isBuiltInTarget(),
            profile.duckDbCatalog());
    addPackage(dir);
    installedPackages().forEach(this::addPackage);
    macros = readMacros();
  }

  private boolean isBuiltInTarget() {
    return !(profile.target().settings() instanceof Mapping);
  }

  DbtPackage root() {
    return packages.values().iterator().next();
  }

  /** The project first. */
  Collection<DbtPackage> packages() {
    return packages.values();
  }

  DbtPackage packageNamed(String name) {
    return Objects.requireNonNull(packages.get(name));
  }

  Map<Object, Object> describeTarget(Dialect writing) {
    return profile.describe(profileName, writing);
  }

  private void addPackage(Path dir) {
    Path path = dir.resolve(DbtPackage.FILE);
    Mapping file = DbtPackage.readYaml(path, DbtPackage.shown(options.dir(), path));
    // As in dbt, the file doesn't see its own vars.
    List<Mapping> vars = List.of(commandLineVars);
    Mapping rendered =
        templates(false, vars, Map.of("target", describeTarget(dialect))).render(file);
    warnings.addAll(rendered.misspelt(KEYS));
    String name = rendered.requiredText("name");
    if (!name.matches("[\\p{L}_][\\p{L}\\p{N}_]*")) {
      throw rendered.wrong("name", "made of letters, digits and underscores");
    }
    packages.putIfAbsent(name, new DbtPackage(name, dir, options.dir(), rendered));
  }

  /** Those under dbt_packages/, and the local ones that packages.yml lists. */
  private List<Path> installedPackages() {
    Path dir = options.dir();
    Path installed = dir.resolve(root().settings().text("packages-install-path", "dbt_packages"));
    List<Path> found = new ArrayList<>();
    if (Files.isDirectory(installed)) {
      try (Stream<Path> listed = Files.list(installed)) {
        listed.sorted().forEach(found::add);
      } catch (IOException e) {
        throw new AccrueException(
            ErrorCode.FILE, "can't list " + installed + ": " + e.getMessage(), e);
      }
    }
    for (String file : List.of("packages.yml", "dependencies.yml")) {
      for (Mapping entry : DbtPackage.readYaml(dir.resolve(file), file).mappings("packages")) {
        if (entry.containsKey("local")) {
          found.add(dir.resolve(entry.requiredText("local")).normalize());
        }
      }
    }
    found.removeIf(path -> !Files.exists(path.resolve(DbtPackage.FILE)));
    return found;
  }

  private Macros readMacros() {
    Map<String, List<String>> orders = new HashMap<>();
    for (Mapping entry : root().settings().mappings("dispatch")) {
      orders.put(entry.requiredText("macro_namespace"), entry.texts("search_order"));
    }
    Macros all = new Macros(List.copyOf(packages.keySet()), orders);
    for (DbtPackage owner : packages()) {
      Stream.concat(
              owner.files("macro-paths", "macros", "sql").stream(),
              owner.files("test-paths", "tests", "sql").stream().filter(Setup::isGenericTest))
          .forEach(
              file ->
                  all.add(owner.name(), Template.parse(file.text(), Location.of(file.shown()))));
    }
    return all;
  }

  static boolean isGenericTest(DbtPackage.SourceFile file) {
    return file.folders().indexOf("generic") == 0;
  }

  /** The variables that a package's nodes see, strongest first. */
  List<Mapping> vars(String packageName) {
    List<Mapping> layers = new ArrayList<>(List.of(commandLineVars));
    for (DbtPackage owner : List.of(root(), packageNamed(packageName))) {
      Mapping vars = owner.settings().mapping("vars");
      if (vars.get(packageName) instanceof Mapping scoped) {
        layers.add(scoped);
      }
      layers.add(vars);
    }
    return layers;
  }

  /** Renders YAML with the base context, {@code var()} and these names. */
  YamlTemplates templates(boolean mayReadSecrets, List<Mapping> vars, Map<String, Object> names) {
    Globals base =
        new BaseContext(options.environment(), mayReadSecrets, InstantSource.system(), SILENT);
    Globals[] self = new Globals[1];
    Var var = new Var(vars, () -> new Rendering(self[0]), true);
    self[0] =
        name ->
            name.equals("var") ? var : names.containsKey(name) ? names.get(name) : base.get(name);
    return new YamlTemplates(self[0], mayReadSecrets);
  }

  /**
   * A file that was ignored for its name would send the stream to the embedded broker in silence.
   */
  private static Mapping readSettings(Path dir) {
    String name = "accrue.yml";
    String[] near = dir.toFile().list((parent, file) -> file.matches("(?i)accrue\\.ya?ml"));
    if (near != null && near.length > 0 && !Files.exists(dir.resolve(name))) {
      throw new AccrueException(
              ErrorCode.PROJECT,
              Location.of(near[0]),
              "Accrue reads its settings only from " + name)
          .withHelp("rename the file");
    }
    return DbtPackage.readYaml(dir.resolve(name), name);
  }
}
