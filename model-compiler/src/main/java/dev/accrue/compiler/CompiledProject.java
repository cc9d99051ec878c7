package dev.accrue.compiler;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import java.util.List;
import java.util.function.Function;

/** A project's models as plans. Each answer is worked out when first asked for. */
public interface CompiledProject {
  @SuppressWarnings("DoNotCallSuggester")
  static CompiledProject of(Project project, Catalog catalog) {
    throw new AccrueException("can't compile " + project + catalog + " yet");
  }

  List<StreamedSource> sources();

  StreamedSource source(String name);

  List<Family> families();

  Placement placement(String model);

  List<Column> columns(String model);

  List<Diagnostic> warnings();

  String targetSql(SqlText sql);

  String plainSelect(String model, Function<StreamedSource, String> eventsRelation);
}
