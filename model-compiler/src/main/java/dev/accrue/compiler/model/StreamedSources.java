package dev.accrue.compiler.model;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.rollup.ValueSchema;
import dev.accrue.compiler.source.Decoding;
import dev.accrue.compiler.source.Decoding.KeyFormat;
import dev.accrue.compiler.source.Decoding.Tombstones;
import dev.accrue.compiler.source.Origin;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.yaml.Mapping;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** Reads a source's {@code meta.accrue}. */
public final class StreamedSources {
  private static final List<String> KEYS =
      List.of(
          "topic",
          "topic_pattern",
          "format",
          "schema_file",
          "subject",
          "message",
          "framing",
          "key_format",
          "tombstones",
          "land",
          "partition_column",
          "offset_column",
          "require_partition_filter",
          "allow_compaction");
  private static final Pattern TOPIC = Pattern.compile("(?!\\.\\.?$)[a-zA-Z0-9._-]{1,249}");

  private final Project project;
  private final Function<ValueSchema.Request, ValueSchema> schemas;
  private final Map<Node, StreamedSource> read = new ConcurrentHashMap<>();

  public StreamedSources(Project project, Function<ValueSchema.Request, ValueSchema> schemas) {
    this.project = project;
    this.schemas = schemas;
  }

  /** Whether the node is a source with a topic. This needs no schema. */
  public static boolean isStreamed(Node node) {
    return node.kind() == Node.Kind.SOURCE && node.config().meta().containsKey("accrue");
  }

  /** Whether the source's schema or events may name a registry. This needs no schema. */
  public static boolean needsRegistry(Node node) {
    Mapping settings = node.config().accrue();
    if (List.of("avro", "protobuf")
        .contains(settings.text("key_format", "").toLowerCase(Locale.ROOT))) {
      return true;
    }
    if (settings.text("format", "").equalsIgnoreCase("json")) {
      return !SourceColumns.declaresValue(node) || settings.containsKey("schema_file");
    }
    return !settings.text("framing", "").equalsIgnoreCase("none")
        || !settings.containsKey("schema_file");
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
    String pattern = pattern(settings);
    List<String> topics = pattern == null ? topics(settings) : List.of(pattern);
    String topic = String.join(",", topics);
    String subject = settings.text("subject", topics.get(0) + "-value");
    String file = settings.text("schema_file");
    Path schemaFile = file == null ? null : project.dir().resolve(file);
    ValueSchema schema = schema(node, schemaFile, subject);
    Format format = schema == null ? Format.JSON : schema.format();
    SourceColumns declared =
        new SourceColumns(node, project.dialect(), schema == null ? null : schema.columns());
    List<Column> columns = declared.columns();
    checkNames(node, columns);
    boolean framed =
        settings.choice("framing", "confluent", List.of("confluent", "none")).equals("confluent");
    for (String key : List.of("message", "framing")) {
      if (format != Format.PROTOBUF && settings.containsKey(key)) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA, settings.location(key), "'" + key + "' is only for Protobuf");
      }
    }
    KeyFormat keyFormat = choice(settings, "key_format", KeyFormat.class);
    boolean readsKeyFields =
        declared.origins().values().stream()
            .anyMatch(origin -> origin.part() == Origin.Part.KEY && !origin.path().isEmpty());
    if (readsKeyFields && (keyFormat == KeyFormat.TEXT || keyFormat == KeyFormat.BINARY)) {
      throw settings.wrong(
          "key_format", "json, avro or protobuf, as a column takes a field of the key");
    }
    Tombstones tombstones = choice(settings, "tombstones", Tombstones.class);
    if (tombstones == null) {
      tombstones = isChangeLog(declared) ? Tombstones.IGNORE : Tombstones.DEAD_LETTER;
    }
    return new StreamedSource(
        node.name(),
        node.table(),
        topic,
        format,
        schemaFile,
        schema != null && format == Format.AVRO ? schema.text() : null,
        columns,
        eventTime(node, columns),
        !settings.choice("land", "true", List.of("true", "false", "external")).equals("false"),
        settings.flag("require_partition_filter", false),
        new Decoding(
            Decoding.REVISION,
            schema == null || format == Format.AVRO || schema.text().isEmpty()
                ? null
                : schema.text(),
            subject.equals(topic + "-value") && pattern == null ? null : subject,
            declared.origins(),
            keyFormat,
            tombstones,
            framed,
            project.dialect() == Dialect.POSTGRES,
            pattern));
  }

  private static List<String> topics(Mapping settings) {
    List<String> topics = settings.texts("topic").stream().distinct().toList();
    if (topics.isEmpty()) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, settings.location("topic"), "'topic' is missing");
    }
    if (!topics.stream().allMatch(TOPIC.asMatchPredicate())) {
      throw settings
          .wrong("topic", "at most 249 letters, digits, dots, underscores and hyphens")
          .withHelp("for several topics, give a list or a topic_pattern");
    }
    return topics;
  }

  private static @Nullable String pattern(Mapping settings) {
    String pattern = settings.text("topic_pattern");
    if (pattern != null && settings.containsKey("topic")) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          settings.location("topic_pattern"),
          "give 'topic' or 'topic_pattern', not both");
    }
    try {
      return pattern == null ? null : Pattern.compile(pattern).pattern();
    } catch (PatternSyntaxException e) {
      throw settings.wrong("topic_pattern", "a regular expression: " + e.getDescription());
    }
  }

  /** Null for JSON events whose columns the YAML declares. */
  private @Nullable ValueSchema schema(Node node, @Nullable Path file, String subject) {
    Mapping settings = node.config().accrue();
    Format format = choice(settings, "format", Format.class);
    if (format == Format.JSON && file == null && SourceColumns.declaresValue(node)) {
      return null;
    }
    if (file == null && settings.containsKey("topic_pattern") && !settings.containsKey("subject")) {
      throw new AccrueException(
              ErrorCode.SOURCE_SCHEMA,
              settings.location("topic_pattern"),
              "a pattern doesn't say where the schema is")
          .withHelp("give the source a schema_file or a subject");
    }
    try {
      return schemas.apply(
          new ValueSchema.Request(format, file, subject, settings.text("message")));
    } catch (AccrueException e) {
      throw e.at(settings.location(file == null ? "topic" : "schema_file"));
    }
  }

  private static <E extends Enum<E>> @Nullable E choice(
      Mapping settings, String key, Class<E> type) {
    List<String> names =
        Arrays.stream(type.getEnumConstants())
            .map(each -> each.name().toLowerCase(Locale.ROOT))
            .toList();
    String chosen = settings.choice(key, "", names);
    return chosen.isEmpty() ? null : type.getEnumConstants()[names.indexOf(chosen)];
  }

  /** Debezium's envelope, or the fields that are left when Connect flattens it. */
  private static boolean isChangeLog(SourceColumns declared) {
    Set<String> fields = new HashSet<>();
    for (Column column : declared.columns()) {
      Origin origin = declared.origins().getOrDefault(column.name(), Origin.field(column.name()));
      if (origin.part() == Origin.Part.VALUE) {
        origin.path().stream().limit(2).forEach(name -> fields.add(name.toLowerCase(Locale.ROOT)));
      }
    }
    return fields.contains("__deleted")
        || fields.contains("__op")
        || (fields.contains("op") && (fields.contains("after") || fields.contains("before")));
  }

  /** The columns that YAML gives a node; each must have a type. */
  static List<Column> declaredColumns(Node node, Dialect dialect) {
    List<Column> columns = new ArrayList<>();
    for (Node.DeclaredColumn column : node.columns()) {
      if (SourceColumns.isField(node, column)) {
        continue;
      }
      String type = column.dataType();
      if (type == null) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            column.location(),
            "column '" + column.name() + "' of " + node + " has no data_type");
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
            ErrorCode.SOURCE_SCHEMA,
            node.location(),
            node + " has a column '" + name + "', which the raw table adds itself");
      }
      if (!seen.add(name)) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA,
            node.location(),
            node + " has two columns named '" + name + "'");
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
