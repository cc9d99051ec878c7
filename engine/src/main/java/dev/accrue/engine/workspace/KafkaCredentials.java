package dev.accrue.engine.workspace;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.util.Map;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.SaslConfigs;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;

/** Refuses malformed credentials before a Kafka client does, whose message would quote a part. */
final class KafkaCredentials {
  private static final Location FILE = Location.of("accrue.yml");

  private KafkaCredentials() {}

  static void check(Map<String, Object> properties) {
    properties.forEach(
        (name, value) -> {
          if (name.endsWith(SaslConfigs.SASL_JAAS_CONFIG)) {
            checkJaas(name, value.toString());
          } else if (name.endsWith(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG)
              && value.toString().contains("@")) {
            throw new AccrueException(
                    ErrorCode.CONNECTION_SETTINGS,
                    FILE,
                    "kafka: " + name + " takes no user name or password")
                .withHelp("list host:port there, and put the credentials in sasl.jaas.config");
          }
        });
  }

  private static void checkJaas(String name, String value) {
    try {
      JaasContext.loadClientContext(Map.of(SaslConfigs.SASL_JAAS_CONFIG, new Password(value)));
    } catch (IllegalArgumentException | KafkaException quotesThePassword) {
      throw new AccrueException(
              ErrorCode.CONNECTION_SETTINGS,
              FILE,
              "kafka: " + name + " is not one JAAS entry that Kafka allows")
          .withHelp(
              "quote each value and end with a semicolon: org.apache.kafka.common.security.plain.PlainLoginModule required username=\"...\" password=\"...\";");
    }
  }
}
