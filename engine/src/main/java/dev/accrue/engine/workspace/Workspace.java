package dev.accrue.engine.workspace;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.Catalog;
import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.generation.Control;
import dev.accrue.schemas.SourceSchemas;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Warehouse;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.kafka.clients.CommonClientConfigs;

/**
 * A project as it was read at one moment, and the services that it runs on. Everything is read or
 * started on first use, so a command that needs no broker starts none. Safe for many threads. It
 * owns nothing: don't close what it returns.
 */
public final class Workspace {
  /** Where a project keeps its embedded state. */
  public static final String STATE_DIRECTORY = ".accrue";

  private final ProjectOptions options;
  private final Services services;
  private final Reporter reporter;
  private final Supplier<Project> project;
  private final Supplier<CompiledProject> compiled;
  private final Supplier<SchemaRegistry> registry;
  private final Set<TableName> emptySources = ConcurrentHashMap.newKeySet();

  public Workspace(ProjectOptions options, Services services, Reporter reporter) {
    this.options = options;
    this.services = services;
    this.reporter = reporter;
    project = Suppliers.memoize(() -> Project.load(options));
    compiled = Suppliers.memoize(() -> CompiledProject.of(project(), new LiveCatalog()));
    registry = Suppliers.memoize(this::connectRegistry);
  }

  /** The same services, with the project's files and the warehouse's tables read again. */
  public Workspace reload() {
    return new Workspace(options, services, reporter);
  }

  public ProjectOptions options() {
    return options;
  }

  public Reporter reporter() {
    return reporter;
  }

  public Project project() {
    return project.get();
  }

  public CompiledProject compiled() {
    return compiled.get();
  }

  public Warehouse warehouse() {
    return services.warehouse(project());
  }

  /** The client and Streams properties of {@code accrue.yml}, always with bootstrap servers. */
  public Map<String, Object> kafka() {
    Map<String, Object> properties = new LinkedHashMap<>(project().settings().kafka());
    KafkaCredentials.check(properties);
    properties.computeIfAbsent(
        CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, key -> services.embeddedBroker());
    return properties;
  }

  public SchemaRegistry registry() {
    return registry.get();
  }

  private SchemaRegistry connectRegistry() {
    if (usesEmbeddedRegistry()) {
      return SchemaRegistry.at(services.embeddedRegistry());
    }
    return new SchemaRegistry(
        project().settings().schemaRegistry(),
        warning -> reporter.warn(new Diagnostic(warning, null, null)));
  }

  public Path stateDirectory() {
    return options.dir().resolve(STATE_DIRECTORY);
  }

  /** The schema of the ledger and the control tables. Projects that share a schema get one each. */
  public String controlSchema() {
    return plainName(project().target().schema() + "_accrue_" + project().name());
  }

  /** The control schema and its ledger. */
  public Control control() {
    return new Control(warehouse(), controlSchema());
  }

  /** What all of this process's workspaces on the same deployment share, made on first use. */
  public <T> T shared(Class<T> type, Supplier<T> first) {
    List<Object> key =
        List.of(type, stateDirectory().toAbsolutePath().normalize(), deploymentName());
    return type.cast(services.shared().computeIfAbsent(key, unused -> first.get()));
  }

  /** How the names of this deployment's topics, consumer groups and transactional ids start. */
  public String kafkaPrefix() {
    return "accrue-" + deploymentName() + "-";
  }

  /** The project and the target, in characters that a topic's name may hold. */
  public String deploymentName() {
    return plainName(project().name()) + "-" + plainName(project().target().name());
  }

  /** Each streamed source's {@code meta.accrue}. Unlike {@link #compiled}, it needs no service. */
  public List<Mapping> streamSettings() {
    return project().nodes(Node.Kind.SOURCE).stream()
        .map(source -> source.config().accrue())
        .filter(stream -> !stream.isEmpty())
        .toList();
  }

  public boolean needsRegistry() {
    return project().nodes().stream()
        .filter(StreamedSources::isStreamed)
        .anyMatch(StreamedSources::needsRegistry);
  }

  public boolean usesEmbeddedBroker() {
    return !project().settings().kafka().containsKey(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG);
  }

  public boolean usesEmbeddedRegistry() {
    return project().settings().schemaRegistry().isEmpty();
  }

  /** Whether no other process can be working on this deployment. */
  public boolean exclusive() {
    return usesEmbeddedBroker() || project().target().dialect().has(Capability.EMBEDDED);
  }

  /** From now on, SQL reads no rows in the place of this streamed source's missing raw table. */
  public void readAsEmpty(TableName rawTable) {
    emptySources.add(rawTable);
  }

  /** What templates may ask of the warehouse. */
  public WarehouseAccess templateAccess() {
    return new TemplateAccess(this);
  }

  private final class LiveCatalog implements Catalog {
    @Override
    public String controlSchema() {
      return Workspace.this.controlSchema();
    }

    @Override
    public WarehouseAccess warehouse() {
      return templateAccess();
    }

    @Override
    public boolean isReadAsEmpty(TableName rawTable) {
      return emptySources.contains(rawTable);
    }

    @Override
    public ValueSchema valueSchema(ValueSchema.Request request) {
      return SourceSchemas.of(request, registry);
    }
  }

  /** A name that needs no quotes. One that loses characters gains a hash, and so stays its own. */
  private static String plainName(String name) {
    String lowerCase = name.toLowerCase(Locale.ROOT);
    String plain = lowerCase.replaceAll("[^a-z0-9_]", "_");
    if (plain.equals(lowerCase) && plain.length() <= DerivedNames.MAX_BYTES) {
      return plain;
    }
    String hash = "_" + DerivedNames.hash(name).substring(0, 8);
    return plain.substring(0, Math.min(plain.length(), DerivedNames.MAX_BYTES - hash.length()))
        + hash;
  }
}
