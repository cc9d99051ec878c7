package dev.accrue.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.rollup.StreamedSource.Format;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonSchemaTest {
  private static final String MONEY = "{\"properties\": {\"cents\": {\"type\": \"integer\"}}}";

  private static TestSource holding(String settings, String property) {
    String schema =
        "{'type': 'object', 'properties': {'v': "
            + property
            + "}, '$defs': {'day': {'type': 'string', 'format': 'date'}}}";
    return TestSource.declared(
        settings + "schema_file: e.json",
        "",
        "e.json",
        schema.replace('\'', '"'),
        "money.json",
        MONEY);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'type': ['null', 'integer']} | int64
          {'oneOf': [{'type': 'null'}, {'type': 'string', 'format': 'date-time'}]} | timestamp
          {'type': ['integer', 'number']} | float64
          {'type': ['string', 'integer']} | json
          {'enum': ['a', null]} | string
          {'$ref': '#/$defs/day'} | date
          {'$ref': '#'} | json
          {'type': 'array', 'items': {'$ref': 'money.json'}} | array<struct<cents int64>>
          {'type': 'object', 'additionalProperties': {'type': 'boolean'}} | map<string, boolean>
          {'type': 'object'} | json
          {'allOf': [{'$ref': 'money.json'}, {'properties': {'tax': {'type': 'number'}}}, {'required': ['tax']}]} | struct<cents int64, tax float64>
          true | json
          """)
  void aPropertyGivesItsColumn(String property, String type) {
    assertThat(holding("", property).source().columns().get(0).type()).hasToString(type);
  }

  @Test
  void aSubjectGivesTheFormatAndColumnsThroughItsReferences() {
    TestSource writer = holding("topic: json-subject, ", "{'$ref': 'money.json'}");
    assertThat(writer.encoder().prefix()).hasSize(5);

    TestSource source = TestSource.declared("topic: json-subject", "");
    assertThat(source.source().format()).isEqualTo(Format.JSON);
    assertThat(source.source().columns()).isEqualTo(writer.source().columns());
    assertThatThrownBy(() -> TestSource.declared("topic: json-subject, format: avro", ""))
        .hasMessageContaining("is JSON Schema, not");
  }

  @Test
  void connectsTitlesSayWhatANumberCounts() {
    TestSource source =
        holding(
            "",
            "{'type': 'array', 'items': {'oneOf': [{'type': 'null'}, {'type': 'integer', 'title': 'io.debezium.time.MicroTimestamp'}]}}");
    assertThat(source.read("{'v': [5, null]}")).hasToString("[[1970-01-01T00:00:00.000005, null]]");
  }

  @Test
  void aReferenceThatLeadsNowhereIsNamed() {
    assertThatThrownBy(() -> holding("", "{'$ref': 'https://example.com/a.json'}"))
        .hasMessageContainingAll("e.json", "'https://example.com/a.json', which can't be found");
  }
}
