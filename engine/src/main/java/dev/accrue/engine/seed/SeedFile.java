package dev.accrue.engine.seed;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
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
import dev.accrue.schemas.file.TabularFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A seed's columns and rows. The file is read twice and never held in memory. */
public final class SeedFile {
  private static final int BATCH_ROWS = 10_000;
  private static final SqlType LONG_INTEGER = SqlType.decimal(38, 0);
  private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');
  private static final Pattern NUMBER =
      Pattern.compile(
          "[-+]?(?:(?:\\d+|\\d{1,3}(?:,\\d{3})+)(?:\\.\\d*)?|\\.\\d+)(?:[eE][-+]?\\d+)?");
  private static final Pattern COMMA_NUMBER =
      Pattern.compile("[-+]?(?:\\d+|\\d{1,3}(?:\\.\\d{3})+),\\d+");

  /** With plain spaces and no decimals it may as well be a telephone number. */
  private static final Pattern SPACED_NUMBER =
      Pattern.compile(
          "[-+]?\\d{1,3}(?:(?:[ \u00a0\u202f']\\d{3})+[.,]\\d+|(?:[\u00a0\u202f']\\d{3})+)");

  private static final String MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
  private static final Pattern DAY =
      Pattern.compile(
          "(?:\\d{4}[-/.]\\d\\d?[-/.]\\d\\d?|\\d\\d?[-/.]\\d\\d?[-/.]\\d{4}|(?:[a-z]{3,9},? )?(?:\\d\\d?[-/ ]%1$s|%1$s\\.? \\d\\d?)[-/, ]+\\d{4})((?:T|,? +)\\d.*)?"
              .formatted(MONTH),
          Pattern.CASE_INSENSITIVE);

  /** In the order in which a column tries them. What fits none is text. */
  private static final List<SqlType> TYPES =
      List.of(
          SqlType.INT32,
          SqlType.INT64,
          LONG_INTEGER,
          SqlType.FLOAT64,
          SqlType.DATE,
          SqlType.DATETIME,
          SqlType.BOOLEAN);

  private final Project project;
  private final Node seed;
  private final List<Column> columns = new ArrayList<>();
  private final List<Diagnostic> warnings = new ArrayList<>();

  public SeedFile(Project project, Node seed) {
    this.project = project;
    this.seed = seed;
    try (TabularFile file = open()) {
      List<List<SqlType>> fitting = new ArrayList<>();
      Map<Integer, SqlType> declared = declaredTypes(file.header());
      for (int i = 0; i < file.header().size(); i++) {
        fitting.add(new ArrayList<>(declared.containsKey(i) ? List.of() : TYPES));
      }
      while (file.next()) {
        for (int i = 0; i < fitting.size(); i++) {
          narrow(file, i, fitting.get(i));
        }
      }
      boolean folds =
          project.dialect() == Dialect.REDSHIFT
              || !seed.config().values().flag("quote_columns", true);
      for (int i = 0; i < fitting.size(); i++) {
        String name = file.header().get(i);
        SqlType type =
            declared.getOrDefault(i, fitting.get(i).stream().findFirst().orElse(SqlType.STRING));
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

  /** Why a column that looks like numbers or dates is read as text. */
  public List<Diagnostic> warnings() {
    return List.copyOf(warnings);
  }

  public void read(Consumer<Batch> batches) {
    try (TabularFile file = open()) {
      for (boolean more = file.next(); more; ) {
        List<Vector> vectors = Batch.vectorsFor(columns, 256);
        int rows = 0;
        for (; more && rows < BATCH_ROWS; rows++, more = file.next()) {
          for (int i = 0; i < vectors.size(); i++) {
            if (isNull(file.text(i))) {
              vectors.get(i).addNull();
            } else {
              file.addValue(i, vectors.get(i));
            }
          }
        }
        batches.accept(new Batch(columns, vectors, rows));
      }
    }
  }

  private TabularFile open() {
    Mapping config = seed.config().values();
    String delimiter = config.text("delimiter");
    if (delimiter != null && delimiter.length() != 1) {
      throw config.wrong("delimiter", "one character");
    }
    String name = seed.location().file();
    return TabularFile.open(
        project.dir().resolve(name),
        name,
        delimiter == null ? null : delimiter.charAt(0),
        List.of());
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

  private static boolean isNull(@Nullable String cell) {
    return cell == null
        || CharMatcher.whitespace().matchesAllOf(cell)
        || cell.strip().equalsIgnoreCase("null");
  }

  private static boolean isNumber(String text, char separator) {
    String tidy = TabularFile.tidy(text);
    return DIGITS.matchesAllOf(text)
        || NUMBER.matcher(tidy).matches()
        || SPACED_NUMBER.matcher(text).matches()
        || (separator != ',' && COMMA_NUMBER.matcher(tidy).matches());
  }

  /** Drops the types that the current row's cell doesn't fit. */
  private void narrow(TabularFile file, int column, List<SqlType> fitting) {
    String cell = file.text(column);
    if (fitting.isEmpty() || cell == null || isNull(cell)) {
      return;
    }
    String text = CharMatcher.whitespace().trimFrom(cell).replace('\u2212', '-');
    // After the first cell only types of one sort are left, so one pattern at most is tried.
    boolean isNumber = fitting.get(0).isNumeric() && isNumber(text, file.separator());
    Matcher day = DAY.matcher(TabularFile.tidy(text));
    boolean isDay = !isNumber && fitting.stream().anyMatch(SqlType::hasDate) && day.matches();
    SqlType soFar = fitting.size() < TYPES.size() ? fitting.get(0) : null;
    fitting.removeIf(
        type ->
            !switch (type.kind()) {
              case BOOLEAN -> text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false");
              case DATE -> isDay && day.group(1) == null;
              case DATETIME -> isDay;
              // Digits too many for any integer are an id, which a float would spoil.
              case FLOAT64 -> isNumber && !(text.length() > 38 && text.matches("\\d+"));
              case DECIMAL -> isNumber && !text.contains("e") && !text.contains("E");
              default -> isNumber;
            });
    if (fitting.isEmpty() && soFar != null) {
      warnings.add(
          new Diagnostic(
              "column '%s': the cells above are %s, and this one is not; the column is loaded as text"
                  .formatted(file.header().get(column), soFar),
              file.location(),
              "correct the cell, or give the column's type in column_types"));
    }
    // Each later type of the same sort holds whatever an earlier one does.
    while (!fitting.isEmpty()) {
      try {
        file.value(column, fitting.get(0));
        return;
      } catch (AccrueException unfit) {
        fitting.remove(0);
        if (fitting.isEmpty()) {
          Diagnostic why = unfit.diagnostic();
          warnings.add(
              new Diagnostic(
                  why.reason() + "; the column is loaded as text", why.location(), why.help()));
        }
      }
    }
  }
}
