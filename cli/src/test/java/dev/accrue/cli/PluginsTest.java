package dev.accrue.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import javax.security.auth.callback.CallbackHandler;
import javax.security.sasl.Sasl;
import javax.security.sasl.SaslClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.msk.auth.iam.IAMClientCallbackHandler;
import software.amazon.msk.auth.iam.IAMLoginModule;
import software.amazon.msk.auth.iam.internals.AWSCredentialsCallback;

class PluginsTest {
  /** With dummy keys, and no connection: the broker's name only tells the region. */
  @Test
  void mskLibrarySignsWithTheAwsSdkThatAccrueHas() throws Exception {
    Class.forName(IAMLoginModule.class.getName());
    CallbackHandler dummyKeys =
        new IAMClientCallbackHandler() {
          @Override
          protected void handleCallback(AWSCredentialsCallback callback) {
            callback.setAwsCredentials(AwsBasicCredentials.create("DUMMYKEY", "dummy"));
          }
        };
    SaslClient client =
        Sasl.createSaslClient(
            new String[] {IAMLoginModule.MECHANISM},
            null,
            "kafka",
            "b-1.example.kafka.eu-west-1.amazonaws.com",
            Map.of(),
            dummyKeys);
    assertThat(client.evaluateChallenge(new byte[0]))
        .asString(UTF_8)
        .contains("kafka-cluster:Connect", "DUMMYKEY", "eu-west-1", "x-amz-signature");
  }

  @Test
  void launcherPutsThePluginsAfterAccruesOwnJars(@TempDir Path directory) throws Exception {
    Path home = directory.toRealPath();
    Cli.in(home).write("bin/java", "#!/bin/sh\necho \"$@\"");
    Files.setPosixFilePermissions(
        home.resolve("bin/java"), PosixFilePermissions.fromString("rwx------"));
    Files.copy(Cli.ROOT.resolve("cli/src/main/dist/bin/accrue"), home.resolve("bin/accrue"));
    ProcessBuilder launcher = new ProcessBuilder("sh", home.resolve("bin/accrue").toString());
    launcher.environment().put("JAVA_HOME", home.toString());
    launcher.environment().remove("ACCRUE_PLUGINS");
    assertThat(launcher.start().getInputStream().readAllBytes())
        .asString(UTF_8)
        .contains("/lib/*:" + home + "/plugins/* ");

    launcher.environment().put("ACCRUE_PLUGINS", "/elsewhere");
    assertThat(launcher.start().getInputStream().readAllBytes())
        .asString(UTF_8)
        .contains("/lib/*:/elsewhere/* ");
  }
}
