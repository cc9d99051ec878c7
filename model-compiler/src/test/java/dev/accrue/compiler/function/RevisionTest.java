package dev.accrue.compiler.function;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.hash.Hashing;
import dev.accrue.compiler.eval.Evaluator;
import dev.accrue.compiler.eval.Failures;
import dev.accrue.compiler.eval.Selection;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Stored rollups are rebuilt when a function's revision is raised, so its results must not change
 * without that. Each line of the file has a function, a hash of its calls with their revisions and
 * inputs, and a hash of their results. {@code -Daccrue.golden=update} writes the file again.
 */
class RevisionTest {
  private static final Path FILE =
      Path.of("src/test/resources/dev/accrue/compiler/function/results.tsv");

  @Test
  void resultsChangeOnlyWithARevision() throws IOException {
    Map<String, Map<String, String>> results = new TreeMap<>();
    Stream.concat(
            FunctionTable.INSTANCE.spellings().stream().map(spelling -> Usage.of(spelling, "UTC")),
            Stream.of(Dialect.values()).map(dialect -> Usage.casts(dialect, "UTC")))
        .flatMap(List::stream)
        .flatMap(usage -> usage.expr().descendants())
        .distinct()
        .filter(expr -> expr instanceof Call && Agreement.runsOnJvm(expr))
        .filter(FunctionTableTest::isRepeatable)
        .forEach(
            call ->
                results
                    .computeIfAbsent(((Call) call).function(), name -> new TreeMap<>())
                    .put(hash(describe(call)), hash(evaluate(call))));
    List<String> lines =
        results.entrySet().stream()
            .map(
                function ->
                    String.join(
                        "\t",
                        function.getKey(),
                        hash(function.getValue().keySet()),
                        hash(function.getValue().values())))
            .toList();

    List<String> stored = Files.readAllLines(FILE);
    List<String> storedCalls = stored.stream().map(RevisionTest::withoutResults).toList();
    assertThat(lines)
        .filteredOn(line -> !stored.contains(line) && storedCalls.contains(withoutResults(line)))
        .as("functions whose results have changed; raise their revision with Entry.revised")
        .isEmpty();
    if ("update".equals(System.getProperty("accrue.golden"))) {
      Files.write(FILE, lines);
    }
    assertThat(lines)
        .as("calls or revisions have changed; run this test with -Daccrue.golden=update")
        .hasSameElementsAs(Files.readAllLines(FILE));
  }

  private static String withoutResults(String line) {
    return line.substring(0, line.lastIndexOf('\t'));
  }

  private static String describe(Expr expr) {
    return expr.type()
        + (expr instanceof Call call
            ? call.function()
                + Functions.revision(call.function())
                + call.arguments().stream().map(RevisionTest::describe).toList()
            : expr instanceof Literal literal ? text(literal.value()) : evaluate(expr));
  }

  private static String evaluate(Expr expr) {
    Failures failures = new Failures();
    var values = Evaluator.of(expr).evaluate(Sample.BATCH, Selection.all(Sample.ROWS), failures);
    return IntStream.range(0, Sample.ROWS)
        .mapToObj(row -> failures.contains(row) ? "fails" : text(values.get(row)))
        .collect(joining("|"));
  }

  private static String text(Object value) {
    if (value instanceof Double number) {
      // The last bits of a logarithm or a power differ between processors.
      return Float.toHexString(number.floatValue());
    }
    if (value instanceof List<?> list) {
      return list.stream().map(RevisionTest::text).toList().toString();
    }
    return value instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(value);
  }

  private static String hash(Object value) {
    return Hashing.farmHashFingerprint64().hashString(value.toString(), UTF_8).toString();
  }
}
