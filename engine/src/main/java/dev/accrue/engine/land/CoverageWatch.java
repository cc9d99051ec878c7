package dev.accrue.engine.land;

import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Excerpt;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.schemas.Coverage;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Warns, once each, of columns that no event fills and of events that fill no column. */
final class CoverageWatch {
  /** With fewer events an optional field may simply not have come yet. */
  private static final int FEWEST_TO_JUDGE = 100;

  private final String source;
  private final Consumer<Diagnostic> warnings;
  private final Set<String> told = new HashSet<>();
  private boolean toldOfEmptyEvents;

  CoverageWatch(String source, Consumer<Diagnostic> warnings) {
    this.source = source;
    this.warnings = warnings;
  }

  void look(Coverage coverage) {
    List<String> fields = coverage.unknownFields();
    String others =
        fields.isEmpty()
            ? null
            : Excerpt.line("no column takes the fields " + String.join(", ", fields));
    if (coverage.emptyEvents() > 0 && !toldOfEmptyEvents) {
      toldOfEmptyEvents = true;
      warnings.accept(
          new Diagnostic(
              "%d of %d events of %s fill none of its columns, and count as rows of NULLs"
                  .formatted(coverage.emptyEvents(), coverage.events(), source),
              null,
              others));
    }
    for (String column : coverage.unfilledColumns()) {
      String misspelt = Suggestions.didYouMean(column, fields);
      boolean isSure = coverage.events() >= (fields.isEmpty() ? FEWEST_TO_JUDGE : 1);
      if (isSure && told.add(column)) {
        warnings.accept(
            new Diagnostic(
                "the column %s of %s is NULL in all %d events read since the start, as none has it"
                    .formatted(column, source, coverage.events()),
                null,
                misspelt != null ? Excerpt.line(misspelt) : others));
      }
    }
  }
}
