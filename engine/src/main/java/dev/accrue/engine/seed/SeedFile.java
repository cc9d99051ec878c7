package dev.accrue.engine.seed;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.file.TabularFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A seed's columns and rows, as dbt loads them. Only a file that dbt would refuse, or would take
 * for one column although it has several, is read leniently. It is never held in memory.
 */
public final class SeedFile {
  private static final int BATCH_ROWS = 10_000;
  private static final CharMatcher OTHER_SEPARATORS = CharMatcher.anyOf(";\t|");

  private final Project project;
  private final Node seed;
  private final List<SeedColumn> readers = new ArrayList<>();
  private final List<Column> columns = new ArrayList<>();
  private final List<Diagnostic> warnings = new ArrayList<>();
  private final boolean verbatim;

  public SeedFile(Project project, Node seed) {
    this.project = project;
    this.seed = seed;
    verbatim = loadsInDbt();
    try (TabularFile file = open(verbatim)) {
      Map<Integer, SqlType> declared = declaredTypes(file.header());
      for (int i = 0; i < file.header().size(); i++) {
        SqlType type = declared.get(i);
        readers.add(
            type != null
                ? new SeedColumn.Declared(i, type)
                : verbatim ? new DbtColumn(i, warnings::add) : new LocalColumn(i, warnings::add));
      }
      checkHeader(file);
      scan(file);
      boolean folds =
          project.dialect() == Dialect.REDSHIFT
              || !seed.config().values().flag("quote_columns", true);
      for (int i = 0; i < readers.size(); i++) {
        String name = file.header().get(i);
        SqlType type = readers.get(i).type();
        columns.add(
            new Column(
                folds ? name.toLowerCase(Locale.ROOT) : name,
                project.dialect() == Dialect.BIGQUERY && type.isInteger() ? SqlType.INT64 : type));
      }
    }
  }

  public List<Column> columns() {
    return List.copyOf(columns);
  }

  /** Where the table may not be what the file's author meant. */
  public List<Diagnostic> warnings() {
    return List.copyOf(warnings);
  }

  public void read(Consumer<Batch> batches) {
    try (TabularFile file = open(verbatim)) {
      for (boolean more = file.next(); more; ) {
        List<Vector> vectors = Batch.vectorsFor(columns, 256);
        int rows = 0;
        for (; more && rows < BATCH_ROWS; rows++, more = file.next()) {
          for (int i = 0; i < vectors.size(); i++) {
            String cell = value(file, i);
            if (cell == null) {
              vectors.get(i).addNull();
            } else {
              readers.get(i).add(file, cell, vectors.get(i));
            }
          }
        }
        batches.accept(new Batch(columns, vectors, rows));
      }
    }
  }

  private boolean loadsInDbt() {
    try (TabularFile file = open(true)) {
      String first = file.header().get(0);
      if (first.startsWith("sep=")
          || (mayHideColumns(file) && (OTHER_SEPARATORS.matchesAnyOf(first) || isTitled(file)))) {
        return false;
      }
      while (file.next()) {
        // A row that dbt would refuse throws.
      }
      return true;
    } catch (AccrueException refused) {
      return false;
    }
  }

  private boolean mayHideColumns(TabularFile file) {
    return file.header().size() == 1 && seed.config().values().get("delimiter") == null;
  }

  /** Whether the first line stands apart from a table. Without the gap it is a column's name. */
  private static boolean isTitled(TabularFile file) {
    return file.next() && file.isIncomplete() && file.next() && hasOtherSeparator(file);
  }

  private static boolean hasOtherSeparator(TabularFile file) {
    return OTHER_SEPARATORS.matchesAnyOf(Objects.requireNonNullElse(file.text(0), ""));
  }

  private void checkHeader(TabularFile file) {
    if (verbatim && file.hasUnnamedColumn()) {
      warnings.add(
          new Diagnostic(
              "a column has no name, so it is named by a letter, as in dbt: " + file.header(),
              file.location(),
              "name every column on the first line, with no title above it"));
    } else if (file.headerLine() > 1) {
      warnings.add(
          new Diagnostic(
              "this line is taken for the header, and what is above it is left out",
              file.location(),
              null));
    }
  }

  private void scan(TabularFile file) {
    boolean complete = true;
    boolean allSeparated = verbatim && mayHideColumns(file);
    long rows = 0;
    for (; file.next(); rows++) {
      allSeparated = allSeparated && hasOtherSeparator(file);
      if (verbatim && complete && file.isIncomplete()) {
        complete = false;
        warnings.add(
            new Diagnostic(
                "this row is empty or short, and is filled with NULLs, as in dbt",
                file.location(),
                null));
      }
      for (int i = 0; i < readers.size(); i++) {
        String cell = value(file, i);
        if (cell != null) {
          readers.get(i).see(file, cell);
        }
      }
    }
    readers.forEach(SeedColumn::finish);
    if (allSeparated && rows > 1) {
      warnings.add(
          new Diagnostic(
              "the file is loaded as the one column '" + file.header().get(0) + "', as in dbt",
              Location.of(seed.location().file(), 1),
              "if this line is a title, delete it; if not, set delimiter: ','"));
    }
  }

  private TabularFile open(boolean asDbtDoes) {
    Mapping config = seed.config().values();
    String delimiter = config.text("delimiter");
    if (delimiter != null && delimiter.length() != 1) {
      throw config.wrong("delimiter", "one character");
    }
    String name = seed.location().file();
    Path path = project.dir().resolve(name);
    Character separator = delimiter == null ? null : delimiter.charAt(0);
    return asDbtDoes
        ? TabularFile.verbatim(path, name, Objects.requireNonNullElse(separator, ','))
        : TabularFile.open(path, name, separator, List.of());
  }

  private Map<Integer, SqlType> declaredTypes(List<String> header) {
    Mapping declared = seed.config().values().mapping("column_types");
    Map<Integer, SqlType> types = new HashMap<>();
    List<String> lowerCase = header.stream().map(name -> name.toLowerCase(Locale.ROOT)).toList();
    for (String name : declared.keySet()) {
      int position = lowerCase.indexOf(name.toLowerCase(Locale.ROOT));
      String near = Suggestions.didYouMean(name, header);
      if (position >= 0) {
        try {
          types.put(position, TypeNames.parse(project.dialect(), declared.requiredText(name)));
        } catch (AccrueException e) {
          throw e.at(declared.location(name));
        }
      } else if (near != null) {
        // A folder's column_types may well name columns that only some of its seeds have.
        warnings.add(
            new Diagnostic(
                "seed " + seed + " has no column '" + name + "'", declared.location(name), near));
      }
    }
    return types;
  }

  /** The current row's cell; null if it stands for NULL. */
  private static @Nullable String value(TabularFile file, int column) {
    String cell = file.text(column);
    return cell == null
            || CharMatcher.whitespace().matchesAllOf(cell)
            || cell.strip().equalsIgnoreCase("null")
        ? null
        : cell;
  }
}
