package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.AvroSchema;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a source's {@code meta.accrue}. */
public final class StreamedSources {
  private static final List<String> KEYS =
      List.of(
          "topic", "format", "schema_file", "land", "require_partition_filter", "allow_compaction");
  private static final Pattern TOPIC = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");

  /** Gives the schema of an Avro topic. */
  @FunctionalInterface
  public interface AvroSchemas {
    AvroSchema of(@Nullable Path schemaFile, String topic);
  }

  private final Project project;
  private final AvroSchemas avro;
  private final Map<Node, StreamedSource> read = new ConcurrentHashMap<>();

  public StreamedSources(Project project, AvroSchemas avro) {
    this.project = project;
    this.avro = avro;
  }

  /** Whether the node is a source with a topic. This needs no schema. */
  public static boolean isStreamed(Node node) {
    return node.kind() == Node.Kind.SOURCE && node.config().meta().containsKey("accrue");
  }

  public List<Node> nodes() {
    return project.nodes().stream()
        .filter(StreamedSources::isStreamed)
        .sorted(Comparator.comparing(Node::name))
        .toList();
  }

  public StreamedSource of(Node node) {
    return read.computeIfAbsent(node, this::read);
  }

  private StreamedSource read(Node node) {
    Mapping settings = node.config().accrue().allowOnly(KEYS);
    String topic = settings.requiredText("topic");
    if (!TOPIC.matcher(topic).matches()) {
      throw settings.wrong("topic", "at most 249 letters, digits, dots, underscores and hyphens");
    }
    Format format =
        settings.choice("format", "avro", List.of("avro", "json")).equals("json")
            ? Format.JSON
            : Format.AVRO;
    String file = settings.text("schema_file");
    Path schemaFile = file == null ? null : project.dir().resolve(file);
    AvroSchema schema;
    List<Column> columns;
    try {
      schema = format == Format.JSON && schemaFile == null ? null : avro.of(schemaFile, topic);
      columns = schema == null ? declared(node) : schema.columns();
    } catch (AccrueException e) {
      throw e.at(settings.location(file == null ? "topic" : "schema_file"));
    }
    checkNames(node, columns);
    return new StreamedSource(
        node.name(),
        node.table(),
        topic,
        format,
        schemaFile,
        schema == null || format == Format.JSON ? null : schema.text(),
        columns,
        eventTime(node, columns),
        settings.flag("land", true),
        settings.flag("require_partition_filter", false));
  }

  private List<Column> declared(Node node) {
    if (node.columns().isEmpty()) {
      throw new AccrueException(node.location(), "the JSON source " + node + " has no columns")
          .withHelp("list them under 'columns', each with a name and a data_type");
    }
    return declaredColumns(node, project.dialect());
  }

  /** The columns that YAML gives a node; each must have a type. */
  static List<Column> declaredColumns(Node node, Dialect dialect) {
    List<String> names = node.columns().stream().map(Node.DeclaredColumn::name).toList();
    List<Column> columns = new ArrayList<>();
    for (Node.DeclaredColumn column : node.columns()) {
      // dbt documents a struct's fields as columns named parent.field.
      if (names.stream().anyMatch(parent -> column.name().startsWith(parent + "."))) {
        continue;
      }
      String type = column.dataType();
      if (type == null) {
        throw new AccrueException(
            column.location(), "column '" + column.name() + "' of " + node + " has no data_type");
      }
      try {
        columns.add(new Column(column.name(), TypeNames.parse(dialect, type)));
      } catch (AccrueException e) {
        throw e.at(column.location());
      }
    }
    return columns;
  }

  private static void checkNames(Node node, List<Column> columns) {
    Set<String> seen = new HashSet<>();
    for (Column column : columns) {
      String name = column.name().toLowerCase(Locale.ROOT);
      if (StreamedSource.PLACE_COLUMNS.stream().anyMatch(place -> place.name().equals(name))) {
        throw new AccrueException(
            node.location(),
            node + " has a column '" + name + "', which the raw table adds itself");
      }
      if (!seen.add(name)) {
        throw new AccrueException(node.location(), node + " has two columns named '" + name + "'");
      }
    }
  }

  private static @Nullable String eventTime(Node node, List<Column> columns) {
    String name = node.config().eventTime();
    if (name == null) {
      return null;
    }
    Column column =
        columns.get(
            ModelSettings.position(columns, name, node.config().values().location("event_time")));
    return column.type().hasDate() ? column.name() : null;
  }
}
