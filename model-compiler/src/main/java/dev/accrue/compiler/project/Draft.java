package dev.accrue.compiler.project;

import dev.accrue.compiler.jinja.Template;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A node while the project is read: its references aren't resolved, and it may be disabled.
 *
 * @param template null if it has no SQL of its own
 * @param keys the names by which a reference finds it
 */
record Draft(
    Node node, @Nullable Template template, List<Reference> references, List<String> keys) {
  boolean isEnabled() {
    return node.config().values().flag("enabled", true);
  }
}
