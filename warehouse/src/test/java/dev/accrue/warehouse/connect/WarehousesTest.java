package dev.accrue.warehouse.connect;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Warehouse;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class WarehousesTest {
  /** Runs inside a class loader that has no other warehouse's library. */
  public static final class OpenDuckDb implements Supplier<String> {
    @Override
    public String get() {
      try (Warehouse warehouse = Warehouses.open(Dialect.DUCKDB, Map.of(), Path.of("."))) {
        return warehouse.query("select 42").rows().toString();
      }
    }
  }

  @Test
  void duckDbNeedsNoOtherWarehousesLibrary() throws Exception {
    List<URL> ownClasses = new ArrayList<>();
    for (Class<?> ofModule : List.of(Warehouses.class, WarehousesTest.class)) {
      ownClasses.add(ofModule.getProtectionDomain().getCodeSource().getLocation());
    }
    ClassLoader withoutClients =
        new ClassLoader(getClass().getClassLoader()) {
          @Override
          protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
            if (name.matches(
                "(dev.accrue.warehouse|com.google.(api|auth|cloud)|io.grpc|software.amazon|com.amazon|org.postgresql)\\..*")) {
              throw new ClassNotFoundException(name);
            }
            return super.loadClass(name, resolve);
          }
        };

    try (URLClassLoader loader =
        new URLClassLoader(ownClasses.toArray(URL[]::new), withoutClients)) {
      Supplier<?> opener =
          (Supplier<?>) loader.loadClass(OpenDuckDb.class.getName()).getConstructor().newInstance();
      assertThat(opener.get()).isEqualTo("[[42]]");
    }
  }
}
