package dev.accrue.warehouse.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.KeyStore;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** On a server of its own, whose zone is in no catalog that an ordinary user can read. */
class TimeZoneTest {
  private static final String DAY = "select cast(timestamptz '2024-03-01 23:30:00+00' as date)";
  private static final String STORE_PASSWORD = "dummy-password";

  @TempDir Path directory;

  @Test
  void sessionsHaveTheZoneOfTheServerDatabaseOrRoleWithAndWithoutTls() throws Exception {
    try (EmbeddedPostgres server =
            EmbeddedPostgres.builder()
                .setPGStartupWait(Duration.ofMinutes(2))
                .setServerConfig("listen_addresses", "127.0.0.1")
                .setServerConfig("timezone", "Europe/Berlin")
                .start();
        Warehouse admin = open(server, "postgres", "disable")) {
      admin.execute("create role analyst login");
      enableTls(admin);

      for (String sslMode : List.of("disable", "verify-full")) {
        try (Warehouse warehouse = open(server, "analyst", sslMode)) {
          assertThat(warehouse.timeZone()).isEqualTo("Europe/Berlin");
          assertThat(warehouse.query(DAY).row(0)).containsExactly(LocalDate.of(2024, 3, 2));
        }
      }
      admin.execute("alter database postgres set timezone to 'Asia/Tokyo'");
      admin.execute("alter role analyst set timezone to 'America/Lima'");
      try (Warehouse ofDatabase = open(server, "postgres", "require");
          Warehouse ofRole = open(server, "analyst", "require")) {
        assertThat(ofDatabase.timeZone()).isEqualTo("Asia/Tokyo");
        assertThat(ofRole.query(DAY).row(0)).containsExactly(LocalDate.of(2024, 3, 1));
      }
      // A nested query needs a new connection.
      admin.query(
          "select 1",
          any -> assertThat(admin.query("show timezone").row(0)).containsExactly("Europe/Berlin"));
    }
  }

  private void enableTls(Warehouse admin) throws Exception {
    Path store = directory.resolve("server.p12");
    Process keytool =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
                "-genkeypair",
                "-alias",
                "server",
                "-keyalg",
                "EC",
                "-dname",
                "CN=localhost",
                "-ext",
                "san=ip:127.0.0.1",
                "-storepass",
                STORE_PASSWORD,
                "-keystore",
                store.toString())
            .start();
    assertThat(keytool.waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), STORE_PASSWORD.toCharArray());
    Path data = Path.of((String) admin.query("show data_directory").row(0).get(0));
    String certificate = pem("CERTIFICATE", keys.getCertificate("server").getEncoded());
    String key =
        pem("PRIVATE KEY", keys.getKey("server", STORE_PASSWORD.toCharArray()).getEncoded());
    Files.writeString(directory.resolve("root.crt"), certificate);
    Files.writeString(data.resolve("server.crt"), certificate);
    Files.setPosixFilePermissions(
        Files.writeString(data.resolve("server.key"), key),
        PosixFilePermissions.fromString("rw-------"));
    admin.execute("alter system set ssl = on");
    admin.query("select pg_reload_conf()");
    Awaitility.await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> admin.query("show ssl").row(0).equals(List.of("on")));
  }

  private static String pem(String kind, byte[] encoded) {
    return "-----BEGIN %1$s-----\n%2$s\n-----END %1$s-----\n"
        .formatted(kind, Base64.getMimeEncoder().encodeToString(encoded));
  }

  private Warehouse open(EmbeddedPostgres server, String user, String sslMode) {
    return Postgres.open(
        new Profile(
            Map.of(
                "host",
                "127.0.0.1",
                "port",
                server.getPort(),
                "user",
                user,
                "dbname",
                "postgres",
                "sslmode",
                sslMode,
                "sslrootcert",
                sslMode.equals("disable") ? "" : "root.crt")),
        directory);
  }
}
