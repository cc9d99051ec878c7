package dev.accrue.engine.diff;

import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.nio.file.Files;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Finds the nodes whose rows a change can alter. */
final class Changes {
  private final Version before;
  private final Version after;

  private Changes(Version before, Version after) {
    this.before = before;
    this.after = after;
  }

  /** The new version's changed nodes, parents first, each with why. */
  static Map<Node, String> between(Version before, Version after) {
    Changes changes = new Changes(before, after);
    Map<Node, String> changed = new LinkedHashMap<>();
    for (Node node : after.project().nodes()) {
      if (hasRows(node)) {
        Optional<Node> old = before.find(node);
        if (old.isEmpty()) {
          changed.put(node, "new");
        } else if (changes.isEdited(old.get(), node)) {
          changed.put(node, "edited");
        } else {
          after.project().parents(node).stream()
              .filter(changed::containsKey)
              .findFirst()
              .ifPresent(parent -> changed.put(node, "below " + parent));
        }
      }
    }
    return changed;
  }

  static boolean hasRows(Node node) {
    return !node.kind().isTest()
        && node.kind() != Node.Kind.SOURCE
        && node.kind() != Node.Kind.ANALYSIS;
  }

  private boolean isEdited(Node old, Node now) {
    if (!old.table().equals(now.table())
        || Stream.of("materialized", "unique_key", "column_types", "delimiter")
            .anyMatch(
                key ->
                    !Objects.equals(
                        old.config().values().get(key), now.config().values().get(key)))) {
      return true;
    }
    return switch (now.kind()) {
      case SEED -> filesDiffer(old, now);
      case PYTHON_MODEL -> !old.code().equals(now.code());
      default -> sqlDiffers(old, now);
    };
  }

  private boolean filesDiffer(Node old, Node now) {
    try {
      return Files.mismatch(
              before.project().dir().resolve(old.location().file()),
              after.project().dir().resolve(now.location().file()))
          >= 0;
    } catch (IOException e) {
      throw new AccrueException(ErrorCode.FILE, "can't read the file: " + e.getMessage(), e)
          .at(now.location());
    }
  }

  private boolean sqlDiffers(Node old, Node now) {
    Optional<SqlText> was = attempt(() -> before.render(old));
    Optional<SqlText> is = attempt(() -> after.render(now));
    if (was.isEmpty() || is.isEmpty()) {
      return was.isPresent() || is.isPresent() || !old.code().equals(now.code());
    }
    return !was.get().text().equals(is.get().text()) && !isSamePlan(was.get(), is.get());
  }

  /** Comments and layout are no change. */
  private boolean isSamePlan(SqlText was, SqlText is) {
    Dialect dialect = after.project().dialect();
    Function<SqlText, String> plain =
        sql -> SqlCompiler.translate(sql, dialect, dialect, after.compiled().tables());
    return attempt(() -> plain.apply(was).equals(plain.apply(is))).orElse(false);
  }

  private static <T> Optional<T> attempt(Supplier<T> work) {
    try {
      return Optional.of(work.get());
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      return Optional.empty();
    }
  }
}
