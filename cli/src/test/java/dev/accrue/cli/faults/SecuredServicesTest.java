package dev.accrue.cli.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.schemas.TestCertificate;
import dev.accrue.schemas.TestGateway;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

@Slow
class SecuredServicesTest extends Scenario {
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";

  @Override
  Map<String, String> brokerProperties() throws Exception {
    return Map.of(
        "listener.security.protocol.map",
        "DIRECT:PLAINTEXT,OUTER:SASL_SSL,CONTROLLER:PLAINTEXT",
        "listener.name.outer.sasl.enabled.mechanisms",
        "PLAIN",
        "listener.name.outer.plain.sasl.jaas.config",
        LOGIN + " user_ada=\"broker-secret\";",
        "listener.name.outer.ssl.keystore.location",
        TestCertificate.store().toString(),
        "listener.name.outer.ssl.keystore.password",
        TestCertificate.PASSWORD);
  }

  @Test
  void tlsSaslAndAnAuthenticatedRegistryWorkAndLeakNoSecret() throws Exception {
    Machine machine = machine();
    try (TestGateway registry = TestGateway.secured("Bearer registry-secret")) {
      traffic.send(1000);
      configure(machine, registry, "wrong-secret", "registry-secret");
      Cli.Result badLogin = machine.cli.run("stream", "--until-idle");
      assertThat(badLogin.code()).isNotZero();
      assertThat(badLogin.err()).contains("Authentication failed").doesNotContain("-secret");

      configure(machine, registry, "broker-secret", "wrong-secret");
      Cli.Result badToken = machine.cli.run("stream", "--until-idle");
      assertThat(badToken.code()).isNotZero();
      assertThat(badToken.err()).contains("refused the credentials").doesNotContain("-secret");

      configure(machine, registry, "broker-secret", "registry-secret");
      machine
          .cli
          .write("one.csv", "customer,cents,paid_at\n7,250,2024-01-03\n")
          .ok("produce", "shop.payments", "one.csv");
      traffic.tally.add(new Payment(7, 2, 250));
      machine.cli.ok("stream", "--until-idle", "--debug");
      tables.assertEqualTo(traffic.tally);
    }
    try (Stream<Path> files = Files.walk(machine.state())) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, ISO_8859_1).contains("-secret")).as("%s", file).isFalse();
      }
    }
  }

  private void configure(Machine machine, TestGateway registry, String password, String token)
      throws Exception {
    String trust =
        "ssl.truststore.location: '"
            + TestCertificate.store()
            + "', ssl.truststore.password: "
            + TestCertificate.PASSWORD;
    machine.cli.write(
        "accrue.yml",
        """
        kafka: {bootstrap.servers: '127.0.0.1:%s', security.protocol: SASL_SSL, %s,
          sasl.mechanism: PLAIN, sasl.jaas.config: '%s username="ada" password="%s";'}
        schema_registry: {url: '%s', %s, bearer.auth.token: %s}
        """
            .formatted(
                cluster.toBroker.port(), trust, LOGIN, password, registry.url(), trust, token));
  }
}
