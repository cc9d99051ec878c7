package dev.accrue.compiler.model;

import com.google.common.base.CharMatcher;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A stream stores a UUID as text, and on PostgreSQL a struct or a map as {@code jsonb}. SQL that
 * depends on the declared type must be translated, even for a target of its own dialect.
 */
public final class StoredValues {
  private static final Set<String> MEMBERS = Set.of("field", "map_element");
  private static final Pattern UUID_CONSTANT =
      Pattern.compile("(?i)(?<!lower\\()'(\\{?(?:\\p{XDigit}-?){32}}?)'");
  private static final Pattern STORED_SPELLING =
      Pattern.compile("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}");

  private final ModelPlans plans;
  private final Dialect target;

  public StoredValues(ModelPlans plans) {
    this.plans = plans;
    target = plans.project().target().dialect();
  }

  /**
   * The plan of SQL in the target's dialect, if its text can't run as it is.
   *
   * @throws AccrueException if it can't be analysed, and would miss a UUID
   */
  public Optional<Plan> toTranslate(SqlText sql) {
    List<Node> above = plans.project().upstream(streamedTablesIn(sql.text())).stream().toList();
    if (above.stream()
        .filter(StreamedSources::isStreamed)
        .flatMap(source -> plans.sources().of(source).columns().stream())
        .noneMatch(column -> isStoredOtherwise(column.type()))) {
      return Optional.empty();
    }
    try {
      return Optional.of(SqlCompiler.plan(sql, target, plans.tables()))
          .filter(this::dependsOnTypes);
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException unreadable) {
      requireStoredSpelling(sql, above);
      return Optional.empty();
    }
  }

  /** Whether the plan's own text would fail or give other rows than its translation. */
  public boolean dependsOnTypes(Plan plan) {
    boolean readsUuid =
        Plans.scans(plan).stream()
            .flatMap(scan -> scan.columns().stream())
            .anyMatch(column -> uuidNames(column).findAny().isPresent());
    return Plans.expressions(plan)
        .anyMatch(expr -> (readsUuid && makesUuid(expr)) || readsMemberOfJsonb(expr));
  }

  private static boolean makesUuid(Expr expr) {
    return (expr instanceof Expr.Literal
            || (expr instanceof Expr.Call call && call.function().equals("cast")))
        && uuidNames(new Column("value", expr.type())).findAny().isPresent();
  }

  private boolean readsMemberOfJsonb(Expr expr) {
    return target == Dialect.POSTGRES
        && expr instanceof Expr.Call call
        && MEMBERS.contains(call.function());
  }

  private boolean isStoredOtherwise(SqlType type) {
    return type.equals(SqlType.UUID)
        || (target == Dialect.POSTGRES && type.isNested() && type.kind() != SqlType.Kind.ARRAY)
        || type.fields().stream().anyMatch(field -> isStoredOtherwise(field.type()));
  }

  private List<Node> streamedTablesIn(String text) {
    return plans.project().nodes().stream()
        .filter(node -> StreamedSources.isStreamed(node) || plans.belowStream().contains(node))
        .filter(node -> text.contains(target.quote(node.table())))
        .toList();
  }

  private void requireStoredSpelling(SqlText sql, List<Node> above) {
    Matcher constant = UUID_CONSTANT.matcher(sql.text());
    while (constant.find()) {
      Optional<String> column =
          STORED_SPELLING.matcher(constant.group(1)).matches()
              ? Optional.empty()
              : uuidColumnNamedIn(sql.text(), above);
      if (column.isPresent()) {
        int line = 1 + CharMatcher.is('\n').countIn(sql.text().substring(0, constant.start()));
        throw new AccrueException(
                ErrorCode.UNSUPPORTED,
                sql.locate(line),
                "this SQL runs as it is written, and %s would equal no value of the UUID column '%s'"
                    .formatted(constant.group(), column.get()))
            .withHelp("a UUID is stored as text: write it in lower case, with hyphens");
      }
    }
  }

  private Optional<String> uuidColumnNamedIn(String text, List<Node> above) {
    List<Column> columns = new ArrayList<>();
    for (Node node : above) {
      if (StreamedSources.isStreamed(node)) {
        columns.addAll(plans.sources().of(node).columns());
      } else if (plans.belowStream().contains(node)) {
        plans.plan(node).ifPresent(plan -> columns.addAll(plan.columns()));
      }
    }
    return columns.stream()
        .flatMap(StoredValues::uuidNames)
        .filter(
            name -> Pattern.compile("(?i)\\b" + Pattern.quote(name) + "\\b").matcher(text).find())
        .findFirst();
  }

  /** The column's name if it holds a UUID at any depth, and the names of its fields that do. */
  private static Stream<String> uuidNames(Column column) {
    List<String> inner = column.type().fields().stream().flatMap(StoredValues::uuidNames).toList();
    return column.type().equals(SqlType.UUID) || !inner.isEmpty()
        ? Stream.concat(Stream.of(column.name()), inner.stream())
        : Stream.empty();
  }
}
