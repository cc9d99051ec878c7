package dev.accrue.schemas.protobuf;

import com.google.protobuf.AnyProto;
import com.google.protobuf.ApiProto;
import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.DescriptorValidationException;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import com.google.protobuf.DurationProto;
import com.google.protobuf.EmptyProto;
import com.google.protobuf.FieldMaskProto;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.SourceContextProto;
import com.google.protobuf.StructProto;
import com.google.protobuf.TimestampProto;
import com.google.protobuf.TypeProto;
import com.google.protobuf.WrappersProto;
import com.google.type.CalendarPeriodProto;
import com.google.type.ColorProto;
import com.google.type.DateProto;
import com.google.type.DateTimeProto;
import com.google.type.DayOfWeekProto;
import com.google.type.DecimalProto;
import com.google.type.ExprProto;
import com.google.type.FractionProto;
import com.google.type.IntervalProto;
import com.google.type.LatLngProto;
import com.google.type.MoneyProto;
import com.google.type.MonthProto;
import com.google.type.PhoneNumberProto;
import com.google.type.PostalAddressProto;
import com.google.type.QuaternionProto;
import com.google.type.TimeOfDayProto;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Links a Protobuf schema with its imports, and stores it. Errors are {@link AccrueException}s. */
public final class ProtoFiles {
  /** What registries call a schema that is no import. */
  private static final String ROOT = "default";

  private static final int MAX_FILES = 500;
  private static final Pattern BASE_64 = Pattern.compile("[A-Za-z0-9+/]++={0,2}");
  private static final String CONFLUENT_DECIMAL = "confluent/type/decimal.proto";

  /** The imports that need no file and no reference. */
  private static final Map<String, FileDescriptor> BUILT_IN =
      Stream.of(
              AnyProto.getDescriptor(),
              ApiProto.getDescriptor(),
              DescriptorProtos.getDescriptor(),
              DurationProto.getDescriptor(),
              EmptyProto.getDescriptor(),
              FieldMaskProto.getDescriptor(),
              SourceContextProto.getDescriptor(),
              StructProto.getDescriptor(),
              TimestampProto.getDescriptor(),
              TypeProto.getDescriptor(),
              WrappersProto.getDescriptor(),
              CalendarPeriodProto.getDescriptor(),
              ColorProto.getDescriptor(),
              DateProto.getDescriptor(),
              DateTimeProto.getDescriptor(),
              DayOfWeekProto.getDescriptor(),
              DecimalProto.getDescriptor(),
              ExprProto.getDescriptor(),
              FractionProto.getDescriptor(),
              IntervalProto.getDescriptor(),
              LatLngProto.getDescriptor(),
              MoneyProto.getDescriptor(),
              MonthProto.getDescriptor(),
              PhoneNumberProto.getDescriptor(),
              PostalAddressProto.getDescriptor(),
              QuaternionProto.getDescriptor(),
              TimeOfDayProto.getDescriptor(),
              build(
                  ProtoText.parse(
                      CONFLUENT_DECIMAL,
                      "syntax = \"proto3\"; package confluent.type;"
                          + " message Decimal { bytes value = 1; uint32 precision = 2; int32 scale = 3; }"),
                  List.of(),
                  List.of()))
          .collect(Collectors.toUnmodifiableMap(FileDescriptor::getName, file -> file));

  private final Function<String, FileDescriptorProto.@Nullable Builder> imports;
  private final Map<String, FileDescriptor> linked = new HashMap<>(BUILT_IN);
  private final Set<String> started = new HashSet<>();

  private ProtoFiles(Function<String, FileDescriptorProto.@Nullable Builder> imports) {
    this.imports = imports;
  }

  /**
   * The descriptor of a schema.
   *
   * @param text that of a .proto file, or its descriptor in Base64, as some clients register it
   * @param imports gives the same for an import's name, or null. One that is missing does no harm
   *     if it only declares options
   */
  public static FileDescriptor link(String text, Function<String, @Nullable String> imports) {
    return new ProtoFiles(
            name -> {
              String imported = imports.apply(name);
              return imported == null ? null : parse(name, imported);
            })
        .link(parse(ROOT, text));
  }

  /** The names that a schema imports, and that aren't built in. */
  public static List<String> imports(String text) {
    return parse(ROOT, text).getDependencyList().stream()
        .filter(name -> !BUILT_IN.containsKey(name))
        .toList();
  }

  private static FileDescriptorProto.Builder parse(String name, String text) {
    if (!BASE_64.matcher(text.strip()).matches()) {
      return ProtoText.parse(name, text);
    }
    try {
      return FileDescriptorProto.parseFrom(Base64.getDecoder().decode(text.strip())).toBuilder()
          .setName(name)
          .clearSourceCodeInfo()
          .clearService()
          .clearExtension();
    } catch (InvalidProtocolBufferException | IllegalArgumentException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA, "it is neither .proto text nor a descriptor in Base64");
    }
  }

  private FileDescriptor link(FileDescriptorProto.Builder file) {
    if (!started.add(file.getName()) || started.size() > MAX_FILES) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          file.getName() + " imports itself, or there are over " + MAX_FILES + " imports");
    }
    List<String> names = List.copyOf(file.getDependencyList());
    List<Integer> passedOn = List.copyOf(file.getPublicDependencyList());
    file.clearDependency().clearPublicDependency().clearWeakDependency();
    List<FileDescriptor> found = new ArrayList<>();
    List<String> missing = new ArrayList<>();
    for (int i = 0; i < names.size(); i++) {
      FileDescriptor imported = linked.get(names.get(i));
      FileDescriptorProto.Builder unlinked = imported == null ? imports.apply(names.get(i)) : null;
      imported = unlinked == null ? imported : link(unlinked);
      if (imported == null) {
        missing.add(names.get(i));
        continue;
      }
      if (passedOn.contains(i)) {
        file.addPublicDependency(found.size());
      }
      file.addDependency(names.get(i));
      found.add(imported);
    }
    FileDescriptor descriptor = build(file, found, missing);
    linked.put(file.getName(), descriptor);
    return descriptor;
  }

  private static FileDescriptor build(
      FileDescriptorProto.Builder file, List<FileDescriptor> imported, List<String> missing) {
    try {
      return FileDescriptor.buildFrom(file.build(), imported.toArray(FileDescriptor[]::new));
    } catch (DescriptorValidationException | RuntimeException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          e.getMessage()
              + (missing.isEmpty() ? "" : " The import " + missing.get(0) + " can't be found"));
    }
  }

  /** A file's message by its name, with or without the package; its first for no name. */
  public static Descriptor message(FileDescriptor file, @Nullable String name) {
    List<Descriptor> all = new ArrayList<>(file.getMessageTypes());
    for (int i = 0; i < all.size(); i++) {
      all.addAll(declared(all.get(i)));
    }
    List<String> names = all.stream().map(Descriptor::getName).toList();
    return all.stream()
        .filter(message -> name == null || ("." + message.getFullName()).endsWith("." + name))
        .findFirst()
        .orElseThrow(
            () ->
                name == null
                    ? new AccrueException(ErrorCode.SOURCE_SCHEMA, "the schema has no message")
                    : new AccrueException(
                            ErrorCode.SOURCE_SCHEMA, "the schema has no message '" + name + "'")
                        .withHelp(Suggestions.didYouMean(name, names)));
  }

  /** The nested messages that a .proto file would show. */
  static List<Descriptor> declared(Descriptor message) {
    return message.getNestedTypes().stream()
        .filter(type -> !type.getOptions().getMapEntry())
        .toList();
  }

  /** A message with all that it needs, as text that {@link #load} reads. */
  public static String store(Descriptor message) {
    Map<String, FileDescriptorProto> files = new LinkedHashMap<>();
    collect(message.getFile(), files);
    byte[] bytes = FileDescriptorSet.newBuilder().addAllFile(files.values()).build().toByteArray();
    return message.getFullName() + " " + Base64.getEncoder().encodeToString(bytes);
  }

  private static void collect(FileDescriptor file, Map<String, FileDescriptorProto> files) {
    if (!BUILT_IN.containsKey(file.getName())
        && files.putIfAbsent(file.getName(), resolved(file)) == null) {
      file.getDependencies().forEach(imported -> collect(imported, files));
    }
  }

  public static Descriptor load(String stored) {
    String[] parts = stored.split(" ", 2);
    Map<String, FileDescriptorProto.Builder> files = new HashMap<>();
    try {
      FileDescriptorSet.parseFrom(Base64.getDecoder().decode(parts[1]))
          .getFileList()
          .forEach(file -> files.put(file.getName(), file.toBuilder()));
    } catch (InvalidProtocolBufferException e) {
      throw new AccrueException(
          ErrorCode.STORED_FORMAT, "the stored Protobuf schema is damaged", e);
    }
    FileDescriptorProto.Builder root = Objects.requireNonNull(files.get(ROOT));
    return message(new ProtoFiles(files::get).link(root), parts[0]);
  }

  /** The file as protoc would describe it, in Base64: the registry's "serialized" format. */
  public static String serialize(FileDescriptor file) {
    return Base64.getEncoder().encodeToString(resolved(file).toByteArray());
  }

  private static FileDescriptorProto resolved(FileDescriptor file) {
    FileDescriptorProto.Builder proto = file.toProto().toBuilder();
    file.getMessageTypes()
        .forEach(type -> resolve(type, proto.getMessageTypeBuilder(type.getIndex())));
    return proto.build();
  }

  private static void resolve(Descriptor message, DescriptorProto.Builder proto) {
    for (FieldDescriptor field : message.getFields()) {
      FieldDescriptorProto.Builder out = proto.getFieldBuilder(field.getIndex());
      out.setJsonName(field.getJsonName());
      if (!out.hasType()) {
        out.setType(field.getType().toProto());
      }
      if (field.getJavaType() == FieldDescriptor.JavaType.MESSAGE) {
        out.setTypeName("." + field.getMessageType().getFullName());
      } else if (field.getJavaType() == FieldDescriptor.JavaType.ENUM) {
        out.setTypeName("." + field.getEnumType().getFullName());
      }
    }
    message
        .getNestedTypes()
        .forEach(type -> resolve(type, proto.getNestedTypeBuilder(type.getIndex())));
  }
}
