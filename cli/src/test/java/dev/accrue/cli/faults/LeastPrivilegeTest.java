package dev.accrue.cli.faults;

import static org.apache.kafka.common.acl.AclOperation.CREATE;
import static org.apache.kafka.common.acl.AclOperation.DELETE;
import static org.apache.kafka.common.acl.AclOperation.DESCRIBE_CONFIGS;
import static org.apache.kafka.common.acl.AclOperation.READ;
import static org.apache.kafka.common.acl.AclOperation.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.cli.Cli;
import dev.accrue.compiler.TestPostgres;
import dev.accrue.schemas.TestKafka;
import java.sql.Connection;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.Test;

/** With just the rights that docs/permissions.md lists, on a broker that is as strict as MSK. */
@Slow
public class LeastPrivilegeTest extends Scenario {
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required";
  private static final String PREFIX = "accrue-shop-prod-";

  /** The rule of MSK Serverless and MSK Express. */
  public static final class FixedSegments implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata topic) {
      if (!topic.topic().startsWith("__") && topic.configs().containsKey("segment.bytes")) {
        throw new PolicyViolationException("segment.bytes can't be set");
      }
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}
  }

  @Override
  Map<String, String> brokerProperties() {
    return Map.of(
        "listener.security.protocol.map",
            "DIRECT:PLAINTEXT,OUTER:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
        "listener.name.outer.sasl.enabled.mechanisms", "PLAIN",
        "listener.name.outer.plain.sasl.jaas.config", LOGIN + " user_accrue=\"dummy-password\";",
        "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users", "User:ANONYMOUS",
        "create.topic.policy.class.name", FixedSegments.class.getName());
  }

  @Test
  void debugNamesWhatIsMissingAndTheListedRightsAreEnough() throws Exception {
    String user = cluster.database + "_accrue";
    String security =
        "security.protocol: SASL_PLAINTEXT, sasl.mechanism: PLAIN, sasl.jaas.config: '%s username=\"accrue\" password=\"dummy-password\";'";
    Cli cli =
        machine()
            .cli
            .write(
                "profiles.yml",
                profile(cluster.database, "prod").replace("user: postgres", "user: " + user))
            .write("accrue.yml", settings(security.formatted(LOGIN)));
    traffic.send(100);
    try (Connection connection = TestPostgres.shared().connect(cluster.database);
        Statement admin = connection.createStatement()) {
      admin.execute(
          "create user " + user + "; revoke temp on database " + cluster.database + " from public");
      allow(ResourceType.TOPIC, "payments", READ);
      allow(ResourceType.TOPIC, PREFIX, CREATE, READ, WRITE, DELETE, DESCRIBE_CONFIGS);
      assertThat(cli.run("debug").out())
          .contains(
              "grant temp on database",
              "grant create on database",
              "DESCRIBE_CONFIGS on the topic payments",
              "READ on groups prefixed " + PREFIX,
              "DELETE on groups prefixed " + PREFIX,
              "WRITE on transactional ids prefixed " + PREFIX)
          .doesNotContain("on topics prefixed");
      admin.execute("grant create, temp on database " + cluster.database + " to " + user);
    }
    allow(ResourceType.TOPIC, "payments", DESCRIBE_CONFIGS);
    allow(ResourceType.GROUP, PREFIX, READ, DELETE);
    allow(ResourceType.TRANSACTIONAL_ID, PREFIX, WRITE);

    // This streams, refreshes and verifies.
    assertThat(cli.ok("debug", "--full").out()).containsPattern("ok +clean-up");
    await("the trial's topics to go", () -> topics().equals(List.of("payments")));
    cli.ok("stream", "--until-idle");
    tables.assertEqualTo(traffic.tally);
  }

  private void allow(ResourceType type, String name, AclOperation... operations) {
    ResourcePattern resource =
        new ResourcePattern(
            type, name, name.equals(PREFIX) ? PatternType.PREFIXED : PatternType.LITERAL);
    List<AclBinding> acls =
        Stream.of(operations)
            .map(
                each ->
                    new AclBinding(
                        resource,
                        new AccessControlEntry("User:accrue", "*", each, AclPermissionType.ALLOW)))
            .toList();
    TestKafka.await(cluster.admin.createAcls(acls).all());
  }
}
