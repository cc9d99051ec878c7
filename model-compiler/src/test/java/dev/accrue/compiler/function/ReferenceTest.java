package dev.accrue.compiler.function;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.AggregateCall;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Holds the reference in {@code docs/functions.md} to the function table. */
class ReferenceTest {
  private static final String MARK =
      "<!-- ReferenceTest generates the rest from the function table. -->\n";
  private static final Map<String, String> SYNTAX =
      Map.of(".", "x.name", "[]", "x[i]", "in array", "in unnest, = any");

  @Test
  void referenceIsCurrent() throws IOException {
    String page = Files.readString(Path.of("../docs/functions.md"));
    String current = page.substring(0, page.indexOf(MARK)) + MARK + reference();
    Files.writeString(Files.createDirectories(Path.of("target")).resolve("functions.md"), current);
    assertThat(page.equals(current))
        .withFailMessage("copy model-compiler/target/functions.md to docs/")
        .isTrue();
  }

  private static String reference() {
    Map<String, Map<List<String>, Set<String>>> topics = new LinkedHashMap<>();
    for (Spelling spelling : FunctionTable.INSTANCE.spellings()) {
      List<Usage> usages = Usage.of(spelling, "UTC");
      List<String> row =
          List.of(
              spelling.names().stream()
                  .map(name -> "`" + SYNTAX.getOrDefault(name, name).replace("|", "\\|") + "`")
                  .collect(joining(", ")),
              spelling.dialects().size() == Dialect.values().length
                  ? "all"
                  : letters(spelling.dialects().stream()),
              usages.stream().anyMatch(usage -> streams(usage.expr())) ? "yes" : "no",
              letters(
                  Stream.of(Dialect.values())
                      .filter(
                          target ->
                              usages.stream().noneMatch(usage -> translates(usage, target)))));
      topics
          .computeIfAbsent(
              spelling.topic(), topic -> new TreeMap<>(Comparator.comparing(Object::toString)))
          .computeIfAbsent(row, key -> new LinkedHashSet<>())
          .add(spelling.parameters());
    }
    StringBuilder text = new StringBuilder();
    topics.forEach(
        (topic, rows) -> {
          text.append(
              "\n### "
                  + topic
                  + "\n\n| Function | Arguments | Dialects | Streams | Not on |\n|---|---|---|---|---|\n");
          rows.forEach(
              (row, arguments) ->
                  text.append(
                      String.format(
                          "| %s | %s | %s | %s | %s |\n",
                          row.get(0),
                          String.join(" or ", arguments),
                          row.get(1),
                          row.get(2),
                          row.get(3))));
        });
    return text.toString();
  }

  private static String letters(Stream<Dialect> dialects) {
    return dialects.map(dialect -> dialect.name().substring(0, 1)).collect(joining(" "));
  }

  private static boolean streams(Expr expr) {
    return expr.descendants()
        .allMatch(
            part ->
                part instanceof AggregateCall aggregate
                    ? Stream.of(Accumulator.Kind.values())
                        .anyMatch(kind -> kind.name().equalsIgnoreCase(aggregate.function()))
                    : !(part instanceof Call call) || Functions.runsOnJvm(call));
  }

  private static boolean translates(Usage usage, Dialect target) {
    return Stream.of("", " over ()")
        .anyMatch(
            over -> {
              try {
                return !Usage.sql(usage.expr(), target, over).isEmpty();
              } catch (AccrueException refused) {
                return false;
              }
            });
  }
}
