package dev.accrue.compiler.zetasql;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnknownFieldSet;
import com.google.protobuf.UnknownFieldSet.Field;
import java.util.List;

/** A protocol buffer by its field numbers, which spares the build ZetaSQL's generated classes. */
record Message(UnknownFieldSet fields) {
  static final Message EMPTY = new Message(UnknownFieldSet.getDefaultInstance());

  static Message parse(ByteString bytes) {
    try {
      return new Message(UnknownFieldSet.parseFrom(bytes));
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException(e);
    }
  }

  Message with(int field, long number) {
    return with(field, Field.newBuilder().addVarint(number));
  }

  Message with(int field, String text) {
    return with(field, Field.newBuilder().addLengthDelimited(ByteString.copyFromUtf8(text)));
  }

  Message with(int field, Message message) {
    return with(field, List.of(message));
  }

  Message with(int field, List<Message> messages) {
    Field.Builder values = Field.newBuilder();
    messages.forEach(message -> values.addLengthDelimited(message.fields.toByteString()));
    return with(field, values);
  }

  private Message with(int field, Field.Builder values) {
    return new Message(fields.toBuilder().mergeField(field, values.build()).build());
  }

  Message without(int field) {
    return new Message(fields.toBuilder().clearField(field).build());
  }

  boolean isEmpty() {
    return fields.asMap().isEmpty();
  }

  List<Long> numbers(int field) {
    return fields.getField(field).getVarintList();
  }

  long number(int field) {
    return numbers(field).stream().findFirst().orElse(0L);
  }

  double real(int field) {
    return Double.longBitsToDouble(fields.getField(field).getFixed64List().get(0));
  }

  ByteString bytes(int field) {
    return fields.getField(field).getLengthDelimitedList().stream()
        .findFirst()
        .orElse(ByteString.EMPTY);
  }

  Message message(int field) {
    return parse(bytes(field));
  }

  List<Message> messages(int field) {
    return fields.getField(field).getLengthDelimitedList().stream().map(Message::parse).toList();
  }
}
