package dev.accrue.schemas.registry;

import static dev.accrue.schemas.TestSource.event;
import static dev.accrue.schemas.TestSource.holding;
import static dev.accrue.schemas.registry.RegistryConnection.JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.TestRecords;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import org.apache.avro.Schema;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedRegistryTest {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final Schema LONG = holding("'long'");

  @TempDir Path directory;
  private EmbeddedRegistry server;
  private SchemaRegistry client;

  @BeforeEach
  void start() {
    server = EmbeddedRegistry.start(directory);
    client = SchemaRegistry.at(server.url());
  }

  @AfterEach
  void stop() {
    server.close();
  }

  @Test
  void schemasKeepTheirIdsAcrossARestart() {
    Schema millis = holding(TestSource.logical("long", "timestamp-millis"));
    assertThat(List.of(client.register("a-value", LONG), client.register("a-value", millis)))
        .containsExactly(1, 2);
    stop();
    start();
    assertThat(client.register("b-value", LONG)).isEqualTo(1);
    assertThat(client.latest("a-value"))
        .contains(new SchemaRegistry.Version(2, new RegisteredSchema.Avro(millis)));
  }

  @Test
  void damagedFileIsReportedAndKept() throws Exception {
    Path file = Files.writeString(directory.resolve("schemas.json"), "{\"format\":1,\"sch");
    assertThatThrownBy(() -> EmbeddedRegistry.start(directory)).hasMessageContaining("damaged");
    assertThat(file).hasContent("{\"format\":1,\"sch");
  }

  @Test
  void incompatibleSchemaIsRefusedUntilTheLevelAllowsIt() throws Exception {
    client.register("a-value", LONG);
    Schema text = holding("'string'");
    assertThat(
            call(
                    "POST",
                    "/compatibility/subjects/a-value/versions/latest",
                    request(text.toString()))
                .path("is_compatible")
                .asBoolean(true))
        .isFalse();
    assertThatThrownBy(() -> client.register("a-value", text))
        .hasMessageContaining("TYPE_MISMATCH");
    call("PUT", "/config/a-value", JSON.createObjectNode().put("compatibility", "NONE"));
    client.register("a-value", text);
    assertThat(call("GET", "/subjects/a-value/versions", null)).hasToString("[1,2]");
    assertThat(call("GET", "/config", null)).hasToString("{\"compatibilityLevel\":\"BACKWARD\"}");
  }

  @Test
  void errorsCarryTheProtocolsCodes() throws Exception {
    client.register("a-value", LONG);
    assertThat(code("GET", "/subjects/none/versions/1", null)).isEqualTo(40401);
    assertThat(code("GET", "/subjects/a-value/versions/2", null)).isEqualTo(40402);
    assertThat(code("GET", "/schemas/ids/9", null)).isEqualTo(40403);
    assertThat(code("POST", "/subjects/a-value/versions", request("\"nope\""))).isEqualTo(42201);
    assertThat(code("GET", "/subjects/a-value/versions/first", null)).isEqualTo(42202);
  }

  @Test
  void eventWithReferencesIsReadInEitherFraming() throws Exception {
    String point = "{'type':'record','name':'geo.Point','fields':[{'name':'x','type':'int'}]}";
    String line = "{'type':'record','name':'geo.Line','fields':[{'name':'p','type':'geo.Point'}]}";
    call("POST", "/subjects/geo.Point/versions", request(point));
    call("POST", "/subjects/geo.Line/versions", request(line, "geo.Point"));
    String fields = "{'name':'a','type':'geo.Line'},{'name':'b','type':'geo.Point'}";
    JsonNode registered =
        call(
            "POST",
            "/subjects/shapes-value/versions",
            request(
                "{'type':'record','name':'Event','fields':[" + fields + "]}",
                "geo.Line",
                "geo.Point"));

    Schema whole = event(fields.replace("'geo.Line'", line.replace("'geo.Point'", point)));
    assertThat(client.latest("shapes-value").orElseThrow().schema())
        .isEqualTo(new RegisteredSchema.Avro(whole));
    EventDecoder decoder = TestSource.avro(whole).with(client).decoder();
    byte[] body = {2, 4};
    byte[] prefixed = TestRegistry.frame(registered.path("id").asInt(), body);
    byte[] header =
        HexFormat.of().parseHex("01" + registered.path("guid").asText().replace("-", ""));
    assertThat(TestRecords.add(decoder, prefixed)).isNull();
    var record = TestRecords.record(body);
    record.headers().add("__value_schema_id", header);
    assertThat(TestRecords.add(decoder, record)).isNull();
    List<Object> row = List.of(List.of(List.of(1L)), List.of(2L));
    assertThat(decoder.take().rows()).containsExactly(row, row);
  }

  private static JsonNode request(String schema, String... references) {
    ObjectNode request = JSON.createObjectNode().put("schema", schema.replace('\'', '"'));
    for (String name : references) {
      request
          .withArrayProperty("references")
          .addObject()
          .put("name", name)
          .put("subject", name)
          .put("version", 1);
    }
    return request;
  }

  private int code(String method, String path, JsonNode body) throws Exception {
    return call(method, path, body).path("error_code").asInt();
  }

  private JsonNode call(String method, String path, JsonNode body) throws Exception {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create(server.url() + path))
            .header("Content-Type", RegistryConnection.CONTENT_TYPE)
            .method(
                method, HttpRequest.BodyPublishers.ofString(body == null ? "" : body.toString()))
            .build();
    return JSON.readTree(HTTP.send(request, HttpResponse.BodyHandlers.ofString()).body());
  }
}
