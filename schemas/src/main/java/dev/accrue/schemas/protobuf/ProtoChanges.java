package dev.accrue.schemas.protobuf;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares two versions of a source's message. */
public final class ProtoChanges {
  private final Set<List<Descriptor>> compared = new HashSet<>();

  private ProtoChanges() {}

  /** Whether each field of the old message is read as before, and no new one is required. */
  public static boolean onlyAddFields(Descriptor before, Descriptor after) {
    return before.getName().equals(after.getName())
        && new ProtoChanges().continues(before, after, true);
  }

  private boolean continues(Descriptor before, Descriptor after, boolean mayGrow) {
    if (!mayGrow
        && (before.getFields().size() != after.getFields().size()
            || !compared.add(List.of(before, after)))) {
      return before.getFields().size() == after.getFields().size();
    }
    return before.getFields().stream()
            .allMatch(field -> continues(field, after.findFieldByNumber(field.getNumber())))
        && after.getFields().stream()
            .noneMatch(
                field -> field.isRequired() && before.findFieldByNumber(field.getNumber()) == null);
  }

  private boolean continues(FieldDescriptor before, @Nullable FieldDescriptor after) {
    if (after == null || !meaning(before).equals(meaning(after))) {
      return false;
    }
    return switch (before.getJavaType()) {
      case MESSAGE -> continues(before.getMessageType(), after.getMessageType(), false);
      case ENUM -> symbols(after).containsAll(symbols(before));
      default -> true;
    };
  }

  private static List<Object> meaning(FieldDescriptor field) {
    return List.of(
        field.getName(),
        field.getType(),
        field.isRepeated(),
        field.isRequired(),
        field.hasPresence(),
        field.toProto().getDefaultValue());
  }

  private static List<String> symbols(FieldDescriptor field) {
    return field.getEnumType().getValues().stream().map(ProtoChanges::symbol).toList();
  }

  private static String symbol(EnumValueDescriptor value) {
    return value.getName() + "=" + value.getNumber();
  }
}
