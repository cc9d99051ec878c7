package dev.accrue.schemas;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Path;

/** A self-signed key for 127.0.0.1, in a PKCS12 file that serves as key store and trust store. */
public final class TestCertificate {
  public static final String PASSWORD = "test-store-password";

  private static Path store;

  private TestCertificate() {}

  public static synchronized Path store() throws IOException, InterruptedException {
    if (store == null) {
      Path file = TestDirectories.create("accrue-tls").resolve("loopback.p12");
      String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
      int status =
          new ProcessBuilder(
                  keytool,
                  "-J-XX:TieredStopAtLevel=1",
                  "-genkeypair",
                  "-keyalg",
                  "EC",
                  "-dname",
                  "CN=loopback",
                  "-ext",
                  "san=ip:127.0.0.1",
                  "-keystore",
                  file.toString(),
                  "-storepass",
                  PASSWORD)
              .redirectError(Redirect.DISCARD)
              .start()
              .waitFor();
      if (status != 0) {
        throw new IOException("keytool ended with " + status);
      }
      store = file;
    }
    return store;
  }
}
