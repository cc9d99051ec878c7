package dev.accrue.schemas.protobuf;

import com.google.protobuf.ByteString;
import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.EnumDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto.Label;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.TextFormat;
import com.squareup.wire.Syntax;
import com.squareup.wire.schema.Field;
import com.squareup.wire.schema.Location;
import com.squareup.wire.schema.internal.parser.EnumElement;
import com.squareup.wire.schema.internal.parser.FieldElement;
import com.squareup.wire.schema.internal.parser.GroupElement;
import com.squareup.wire.schema.internal.parser.MessageElement;
import com.squareup.wire.schema.internal.parser.OneOfElement;
import com.squareup.wire.schema.internal.parser.ProtoFileElement;
import com.squareup.wire.schema.internal.parser.ProtoParser;
import com.squareup.wire.schema.internal.parser.TypeElement;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.schemas.value.Limits;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns the text of a .proto file into its descriptor, less its options, services and extensions.
 */
final class ProtoText {
  private static final Pattern MAP = Pattern.compile("map\\s*<\\s*(\\S+)\\s*,\\s*(\\S+?)\\s*>");
  private static final Pattern SCALAR =
      Pattern.compile("double|float|bool|string|bytes|(?:[us]?int|s?fixed)(?:32|64)");

  private final boolean proto3;

  private ProtoText(boolean proto3) {
    this.proto3 = proto3;
  }

  /** Its type names are as the text has them, and so may be relative. */
  static FileDescriptorProto.Builder parse(String name, String text) {
    requireShallow(text);
    ProtoFileElement file;
    try {
      file = ProtoParser.Companion.parse(Location.get(name), text);
    } catch (RuntimeException e) {
      throw new AccrueException(
          ErrorCode.SOURCE_SCHEMA,
          String.valueOf(e.getMessage()).replaceFirst("^Syntax error in ", ""));
    }
    ProtoText reader = new ProtoText(file.getSyntax() == Syntax.PROTO_3);
    FileDescriptorProto.Builder proto = FileDescriptorProto.newBuilder().setName(name);
    if (reader.proto3) {
      proto.setSyntax("proto3");
    }
    if (file.getPackageName() != null) {
      proto.setPackage(file.getPackageName());
    }
    for (String imported : file.getPublicImports()) {
      proto.addPublicDependency(proto.getDependencyCount()).addDependency(imported);
    }
    proto.addAllDependency(file.getImports()).addAllDependency(file.getWeakImports());
    for (TypeElement type : file.getTypes()) {
      if (type instanceof MessageElement message) {
        proto.addMessageType(reader.message(message));
      } else {
        proto.addEnumType(enumeration((EnumElement) type));
      }
    }
    return proto;
  }

  /** The parser calls itself for each brace. */
  private static void requireShallow(String text) {
    int depth = 0;
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      depth += c == '{' || c == '[' ? 1 : (c == '}' || c == ']') && depth > 0 ? -1 : 0;
      if (depth > Limits.MAX_DEPTH) {
        throw new AccrueException(
            ErrorCode.SOURCE_SCHEMA, "it is nested more than " + Limits.MAX_DEPTH + " deep");
      }
    }
  }

  private DescriptorProto.Builder message(MessageElement message) {
    DescriptorProto.Builder proto = DescriptorProto.newBuilder().setName(message.getName());
    // Message indexes count the declared types, so those that fields bring come after them.
    for (TypeElement type : message.getNestedTypes()) {
      if (type instanceof MessageElement nested) {
        proto.addNestedType(message(nested));
      } else {
        proto.addEnumType(enumeration((EnumElement) type));
      }
    }
    List<Placed> fields = new ArrayList<>();
    addFields(message.getFields(), message.getGroups(), proto, fields);
    for (OneOfElement oneOf : message.getOneOfs()) {
      int first = fields.size();
      addFields(oneOf.getFields(), oneOf.getGroups(), proto, fields);
      fields
          .subList(first, fields.size())
          .forEach(member -> member.field.setOneofIndex(proto.getOneofDeclCount()));
      proto.addOneofDeclBuilder().setName(oneOf.getName());
    }
    fields.sort(
        Comparator.<Placed>comparingInt(placed -> placed.at.getLine())
            .thenComparingInt(placed -> placed.at.getColumn()));
    for (Placed placed : fields) {
      if (placed.field.getProto3Optional()) {
        placed.field.setOneofIndex(proto.getOneofDeclCount());
        proto.addOneofDeclBuilder().setName("_" + placed.field.getName());
      }
      proto.addField(placed.field);
    }
    return proto;
  }

  private record Placed(FieldDescriptorProto.Builder field, Location at) {}

  private void addFields(
      List<FieldElement> fields,
      List<GroupElement> groups,
      DescriptorProto.Builder holder,
      List<Placed> out) {
    fields.forEach(field -> out.add(new Placed(field(field, holder), field.getLocation())));
    for (GroupElement group : groups) {
      DescriptorProto.Builder type = DescriptorProto.newBuilder().setName(group.getName());
      group.getFields().forEach(field -> type.addField(field(field, type)));
      holder.addNestedType(type);
      FieldDescriptorProto.Builder field =
          typed(group.getName().toLowerCase(Locale.ROOT), group.getTag(), group.getName());
      out.add(
          new Placed(
              field.setType(FieldDescriptorProto.Type.TYPE_GROUP).setLabel(label(group.getLabel())),
              group.getLocation()));
    }
  }

  private FieldDescriptorProto.Builder field(FieldElement element, DescriptorProto.Builder holder) {
    Matcher map = MAP.matcher(element.getType());
    if (map.matches()) {
      String entry = upperCamel(element.getName()) + "Entry";
      holder
          .addNestedTypeBuilder()
          .setName(entry)
          .addField(typed("key", 1, map.group(1)))
          .addField(typed("value", 2, map.group(2)))
          .getOptionsBuilder()
          .setMapEntry(true);
      return typed(element.getName(), element.getTag(), entry).setLabel(Label.LABEL_REPEATED);
    }
    FieldDescriptorProto.Builder field =
        typed(element.getName(), element.getTag(), element.getType())
            .setLabel(label(element.getLabel()));
    if (proto3 && element.getLabel() == Field.Label.OPTIONAL) {
      field.setProto3Optional(true);
    }
    String fallback = element.getDefaultValue();
    if (fallback != null) {
      boolean bytes = field.getType() == FieldDescriptorProto.Type.TYPE_BYTES;
      field.setDefaultValue(
          bytes ? TextFormat.escapeBytes(ByteString.copyFromUtf8(fallback)) : fallback);
    }
    return field;
  }

  private static FieldDescriptorProto.Builder typed(String name, int number, String type) {
    FieldDescriptorProto.Builder field =
        FieldDescriptorProto.newBuilder()
            .setName(name)
            .setNumber(number)
            .setLabel(Label.LABEL_OPTIONAL);
    return SCALAR.matcher(type).matches()
        ? field.setType(FieldDescriptorProto.Type.valueOf("TYPE_" + type.toUpperCase(Locale.ROOT)))
        : field.setTypeName(type);
  }

  private static Label label(Field.@Nullable Label label) {
    return switch (Objects.requireNonNullElse(label, Field.Label.OPTIONAL)) {
      case REPEATED -> Label.LABEL_REPEATED;
      case REQUIRED -> Label.LABEL_REQUIRED;
      default -> Label.LABEL_OPTIONAL;
    };
  }

  private static String upperCamel(String name) {
    return Pattern.compile("(?:^|_+)(.?)")
        .matcher(name)
        .replaceAll(word -> word.group(1).toUpperCase(Locale.ROOT));
  }

  private static EnumDescriptorProto.Builder enumeration(EnumElement element) {
    EnumDescriptorProto.Builder proto = EnumDescriptorProto.newBuilder().setName(element.getName());
    element
        .getConstants()
        .forEach(each -> proto.addValueBuilder().setName(each.getName()).setNumber(each.getTag()));
    return proto;
  }
}
