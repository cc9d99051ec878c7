package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.python.Arguments;
import dev.accrue.compiler.python.None;
import dev.accrue.compiler.python.Printer;
import org.jspecify.annotations.Nullable;

/**
 * A call of {@code ref()} or {@code source()}.
 *
 * @param name {@code source.table} for a source
 */
record Reference(
    boolean isSource,
    @Nullable String packageName,
    String name,
    @Nullable String version,
    Location location) {
  static Reference ref(Arguments a, Location location) {
    boolean hasPackage = a.positional().size() > 1;
    Object version = a.get(-1, "version", a.get(-1, "v", None.NONE));
    return new Reference(
        false,
        hasPackage ? a.text(0, "package") : null,
        a.text(hasPackage ? 1 : 0, "model"),
        version == None.NONE ? null : Printer.str(version),
        location);
  }

  static Reference source(Arguments a, Location location) {
    return new Reference(
        true, null, a.text(0, "source") + "." + a.text(1, "table"), null, location);
  }

  /** The name with its version, if it has one. */
  String key() {
    return version == null ? name : name + ".v" + version;
  }
}
