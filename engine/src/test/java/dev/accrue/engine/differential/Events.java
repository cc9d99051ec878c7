package dev.accrue.engine.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import dev.accrue.engine.differential.Field.Kind;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Invents events from few values, so that groups meet, and from awkward ones. */
final class Events {
  record Attribute(Field field, String type, List<String> values) {
    Attribute(String name, Kind kind, String type, String... values) {
      this(new Field(name, kind), type, List.of(values));
    }
  }

  static final List<Attribute> ATTRIBUTES =
      List.of(
          new Attribute("k", Kind.TEXT, "text", "a", "b", "B", "", "a ", "null", "a:b", "it's"),
          new Attribute("tag", Kind.TEXT, "text", "x", "x-1", "y-22", "\\", "%", "～", "😀", "x\ny"),
          new Attribute("who", Kind.INT, "bigint", "1", "2", "3", "4", "0", "-1"),
          new Attribute("n", Kind.INT, "integer", "0", "1", "-1", "2", "7", "-7", "10", "999"),
          new Attribute(
              "big",
              Kind.BIG,
              "bigint",
              "9223372036854775807",
              "-9223372036854775808",
              "9007199254740992",
              "9007199254740993",
              "0",
              "-1"),
          new Attribute(
              "amount",
              Kind.MONEY,
              "numeric(12,2)",
              "0.00",
              "0.05",
              "-0.05",
              "2.50",
              "19.99",
              "-2.50",
              "9999999999.99"),
          new Attribute(
              "x",
              Kind.FLOAT,
              "double precision",
              "0.0",
              "-0.0",
              "0.125",
              "2.5",
              "-2.5",
              "3.5",
              "1048576.0"),
          new Attribute("flag", Kind.BOOL, "boolean", "true", "false"),
          new Attribute(
              "due",
              Kind.DATE,
              "date",
              "2024-02-29",
              "2024-03-01",
              "2024-03-03",
              "2023-12-31",
              "2021-01-03",
              "1969-12-31",
              "9000-01-31"),
          new Attribute(
              "seen",
              Kind.INSTANT,
              "timestamptz",
              "2024-03-01T00:00:00Z",
              "2024-02-29T23:59:59.999999Z",
              "2024-03-01T05:59:59Z",
              "2024-03-10T08:30:00.000007Z",
              "2024-11-03T06:30:00Z",
              "2023-01-01T00:00:00.5+14:00",
              "1969-12-31T23:59:59.999999Z"));

  static final List<Field> FIELDS = ATTRIBUTES.stream().map(Attribute::field).toList();

  /** The values by column; a NULL is left out. */
  record Event(Map<String, String> values) {
    byte[] json() {
      ObjectNode json = JsonNodeFactory.instance.objectNode();
      for (Attribute attribute : ATTRIBUTES) {
        String name = attribute.field().name();
        String value = values.get(name);
        switch (value == null ? Kind.TEXT : attribute.field().kind()) {
          case TEXT, DATE, INSTANT -> json.put(name, value);
          default -> json.putRawValue(name, new RawValue(value));
        }
      }
      return json.toString().getBytes(UTF_8);
    }

    String sql() {
      return FIELDS.stream()
          .map(field -> values.get(field.name()))
          .map(value -> value == null ? "null" : "'" + value.replace("'", "''") + "'")
          .collect(joining(", "));
    }
  }

  private final Dice dice;
  private final List<Event> invented = new ArrayList<>();

  Events(Dice dice) {
    this.dice = dice;
  }

  List<Event> next(int count) {
    return Stream.generate(this::next).limit(count).toList();
  }

  private Event next() {
    if (!invented.isEmpty() && dice.oneIn(6)) {
      return dice.pick(invented);
    }
    Map<String, String> values = new LinkedHashMap<>();
    int nullOdds = dice.oneIn(10) ? 2 : 8;
    for (Attribute attribute : ATTRIBUTES) {
      if (!dice.oneIn(nullOdds)) {
        values.put(attribute.field().name(), dice.pick(attribute.values()));
      }
    }
    invented.add(new Event(values));
    return new Event(values);
  }
}
