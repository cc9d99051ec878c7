package dev.accrue.schemas.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.TestCertificate;
import dev.accrue.schemas.TestGateway;
import dev.accrue.schemas.TestRecords;
import dev.accrue.schemas.TestRegistry;
import dev.accrue.schemas.TestSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaRegistryTest {
  private static final Schema SCHEMA = TestSource.holding("'long'");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "500 | {\"error_code\":50001,\"message\":\"store\"}",
        "429 | slow down",
        "404 | <html>no such page</html>",
        "200 | <html>please sign in</html>",
        "200 | {}",
        "302 | moved"
      })
  void outageIsNeverTheEventsFault(int status, String body) throws Exception {
    byte[] event = TestSource.writtenRecord(SCHEMA, 7L);
    try (TestGateway gateway = TestGateway.open()) {
      EventDecoder decoder =
          TestSource.avro(SCHEMA).with(SchemaRegistry.at(gateway.url())).decoder();
      gateway.answerAllWith(status, body);
      assertThatThrownBy(() -> TestRecords.add(decoder, event)).isInstanceOf(OutageException.class);
      gateway.mend();
      assertThat(TestRecords.add(decoder, event)).isNull();
      assertThat(decoder.take().rows()).containsExactly(List.of(7L));
    }
  }

  @Test
  void nextAddressIsTriedAndSchemasAreAskedForOnce() throws Exception {
    int id = TestSource.register(SCHEMA);
    try (TestGateway broken = TestGateway.open();
        TestGateway working = TestGateway.open()) {
      broken.answerAllWith(503, "down");
      SchemaRegistry registry = SchemaRegistry.at(broken.url() + ", " + working.url() + "/");
      assertThat(registry.byId("t-value", id)).contains(new RegisteredSchema.Avro(SCHEMA));
      working.answerAllWith(503, "down");
      assertThat(registry.byId("t-value", id)).isPresent();
    }
  }

  @Test
  void tlsAndCredentialsWorkAndStayOutOfMessages() throws Exception {
    try (TestGateway gateway = TestGateway.secured("Basic YWRhOnNlc2FtZQ==")) {
      Map<String, Object> settings =
          new HashMap<>(Map.of("url", gateway.url(), "basic.auth.user.info", "ada:sesame"));
      assertThatThrownBy(new SchemaRegistry(settings)::check)
          .hasMessageContaining("certification path");

      settings.put("ssl.truststore.location", TestCertificate.store().toString());
      settings.put("ssl.truststore.password", TestCertificate.PASSWORD);
      assertThat(new SchemaRegistry(settings).register("secured", SCHEMA)).isPositive();

      settings.remove("basic.auth.user.info");
      settings.put("url", gateway.url().replace("//", "//ada:sesame@"));
      assertThat(new SchemaRegistry(settings).latest("secured")).isPresent();

      settings.put("url", gateway.url().replace("//", "//ada:wrong-secret@"));
      assertThatThrownBy(new SchemaRegistry(settings)::check)
          .hasMessageContaining("refused the credentials")
          .hasMessageNotContaining("wrong-secret");
    }
  }

  @Test
  void wrongSettingsAreNamed() {
    String url = TestRegistry.shared().url();
    assertThatThrownBy(() -> new SchemaRegistry(Map.of("url", url, "basic.auth.userinfo", "x")))
        .hasMessageContaining("did you mean 'basic.auth.user.info'");
    assertThatThrownBy(() -> SchemaRegistry.at("ada:my secret@127.0.0.1"))
        .hasMessageContaining("needs a url")
        .hasMessageNotContaining("secret");
  }

  @Test
  void rulesGetAWarningAndOtherKindsOfSchemaAreUnusable() throws Exception {
    try (TestGateway gateway = TestGateway.open()) {
      List<String> warnings = new ArrayList<>();
      SchemaRegistry registry = new SchemaRegistry(Map.of("url", gateway.url()), warnings::add);
      gateway.answerAllWith(
          200, "{\"schema\":\"\\\"long\\\"\",\"ruleSet\":{\"domainRules\":[{}]}}");
      assertThat(registry.byId("t-value", 1)).isPresent();
      assertThat(warnings).singleElement().asString().contains("has rules");
      gateway.answerAllWith(200, "{\"schema\":\"message M {}\",\"schemaType\":\"THRIFT\"}");
      assertThat(registry.byId("t-value", 2))
          .contains(new RegisteredSchema.Unusable("is of the unknown type THRIFT"));
    }
  }
}
