package dev.accrue.cli.console;

import static java.util.stream.Collectors.joining;

import com.google.common.base.CharMatcher;
import dev.accrue.engine.diff.ModelDiff;
import java.io.PrintWriter;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints a diff for a terminal, or as Markdown for a pull request. */
public final class DiffText {
  /** All that could make a user's text into markup or a mention. */
  private static final CharMatcher MARKUP = CharMatcher.anyOf("\\`*_[]<>|&#!~$@");

  private final PrintWriter out;
  private final boolean markdown;

  public DiffText(PrintWriter out, boolean markdown) {
    this.out = out;
    this.markdown = markdown;
  }

  public void print(List<ModelDiff> models, @Nullable LocalDate since) {
    if (models.isEmpty()) {
      out.println("No model changes.");
      return;
    }
    table(
        List.of("model", "change", "updated by", "a rebuild reads", "result"),
        models.stream()
            .map(
                model ->
                    List.of(
                        model.model(),
                        model.change(),
                        Objects.requireNonNullElse(model.job(), ""),
                        reads(model),
                        result(model)))
            .toList());
    if (since != null) {
      out.println();
      out.println("Both versions read events from " + since + " on.");
    }
    for (ModelDiff model : models) {
      ModelDiff.Differences found = model.differences();
      if (model.error() != null) {
        heading(model);
        fact(model.error());
      } else if (found != null && !isSame(found)) {
        heading(model);
        describe(found);
      }
    }
  }

  private static String reads(ModelDiff model) {
    return model.reads().stream()
        .map(
            input ->
                input.name()
                    + (input.rows() > 0 ? " (" + Words.count(input.rows()) + " rows)" : ""))
        .collect(joining(", "));
  }

  private static boolean isSame(ModelDiff.Differences found) {
    ModelDiff.Columns columns = found.columns();
    return found.added() + found.removed() + found.changed() == 0
        && columns.added().isEmpty()
        && columns.removed().isEmpty()
        && columns.retyped().isEmpty();
  }

  private static String result(ModelDiff model) {
    ModelDiff.Differences found = model.differences();
    if (found == null) {
      return model.error() != null ? "failed" : "not compared: " + model.notCompared();
    }
    if (isSame(found)) {
      return "the same";
    }
    return found.added() + found.removed() + found.changed() == 0
        ? "other columns"
        : "%s added, %s removed, %s changed"
            .formatted(
                Words.count(found.added()),
                Words.count(found.removed()),
                Words.count(found.changed()));
  }

  private void describe(ModelDiff.Differences found) {
    ModelDiff.Columns columns = found.columns();
    list("columns added", columns.added().stream());
    list("columns removed", columns.removed().stream());
    list(
        "columns of another type",
        columns.retyped().stream()
            .map(column -> column.column() + " from " + column.before() + " to " + column.after()));
    fact(
        "rows: %s before, %s after, %s"
            .formatted(
                Words.count(found.rowsBefore()),
                Words.count(found.rowsAfter()),
                found.key().isEmpty()
                    ? "with no key, so a changed row counts as removed and added"
                    : "matched by " + String.join(", ", found.key())));
    list(
        "changed values",
        found.changedByColumn().entrySet().stream()
            .map(column -> column.getKey() + " in " + Words.count(column.getValue())));
    List<String> header = new ArrayList<>(List.of("row"));
    List<List<String>> rows = new ArrayList<>();
    for (ModelDiff.Sample sample : found.samples()) {
      Map<String, @Nullable String> before = sample.before();
      Map<String, @Nullable String> after = sample.after();
      Map<String, @Nullable String> shown = Objects.requireNonNull(after == null ? before : after);
      if (rows.isEmpty()) {
        header.addAll(shown.keySet());
      }
      List<String> row =
          new ArrayList<>(
              List.of(before == null ? "added" : after == null ? "removed" : "changed"));
      shown.forEach(
          (name, value) ->
              row.add(
                  (before == null || Objects.equals(before.get(name), value)
                          ? ""
                          : orNull(before.get(name)) + " -> ")
                      + orNull(value)));
      rows.add(row);
    }
    if (!rows.isEmpty()) {
      out.println();
      table(header, rows);
    }
  }

  private static String orNull(@Nullable String value) {
    return Objects.requireNonNullElse(value, "NULL");
  }

  private void heading(ModelDiff model) {
    out.println();
    out.println(
        (markdown ? "### " : "")
            + text(model.model() + (model.table() == null ? "" : ", built as " + model.table())));
    if (markdown) {
      out.println();
    }
  }

  private void list(String label, Stream<String> items) {
    String joined = items.collect(joining(", "));
    if (!joined.isEmpty()) {
      fact(label + ": " + joined);
    }
  }

  private void fact(String fact) {
    out.println((markdown ? "- " : "  ") + text(fact));
  }

  private void table(List<String> header, List<List<String>> rows) {
    if (!markdown) {
      new TextTable(out, header).print(rows);
      return;
    }
    Stream.concat(Stream.of(header, Collections.nCopies(header.size(), "---")), rows.stream())
        .forEach(
            row -> out.println(row.stream().map(this::text).collect(joining(" | ", "| ", " |"))));
  }

  private String text(String text) {
    if (!markdown) {
      return text;
    }
    StringBuilder escaped = new StringBuilder();
    for (char next : CharMatcher.javaIsoControl().replaceFrom(text, ' ').toCharArray()) {
      // GitHub finds a mention even behind a backslash, but not across a joiner.
      escaped
          .append(MARKUP.matches(next) ? "\\" : "")
          .append(next)
          .append(next == '@' ? "&zwj;" : "");
    }
    return escaped.toString();
  }
}
