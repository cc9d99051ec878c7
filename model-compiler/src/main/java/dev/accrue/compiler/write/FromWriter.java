package dev.accrue.compiler.write;

import com.google.common.collect.Lists;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes a FROM clause, and says how the rest of its SELECT refers to its columns. */
final class FromWriter implements Columns {
  private final Statement statement;
  private final Dialect target;
  private final @Nullable Plan from;
  private final Columns outer;
  private final Set<String> hiddenNames;
  private final Set<String> aliasKeys = new HashSet<>();

  /** The sources' aliases, from the left; each is taken off as its source is written. */
  private final Deque<String> aliases = new ArrayDeque<>();

  private final Map<Integer, String> qualified = new HashMap<>();
  private final Map<Integer, String> bare = new HashMap<>();
  private boolean aliasUsed;

  /** {@code hiddenNames} are those that the select list gives to something else. */
  FromWriter(Statement statement, @Nullable Plan from, Set<String> hiddenNames, Columns outer) {
    this.statement = statement;
    this.target = statement.target;
    this.from = from;
    this.outer = outer;
    this.hiddenNames = hiddenNames;
    if (from != null) {
      declare(from);
    }
  }

  private void declare(Plan plan) {
    if (!(plan instanceof Plan.Source source)) {
      plan.inputs().forEach(this::declare);
      return;
    }
    String unique =
        Identifiers.unique(source.alias(), key -> hasAlias(key) || statement.isColumnName(key));
    aliasKeys.add(Identifiers.key(unique));
    String alias = statement.name(unique);
    aliases.add(unique);
    if (source instanceof Plan.Unnest unnest) {
      declareElements(unnest, unique);
      return;
    }
    List<String> names = columnNames(source);
    for (int i = 0; i < names.size(); i++) {
      int id = source.outputs().get(i).id();
      qualified.put(id, alias + "." + statement.name(names.get(i)));
      bare.put(id, names.get(i));
    }
  }

  private List<String> columnNames(Plan.Source source) {
    if (source instanceof Plan.Scan) {
      return Lists.transform(source.outputs(), Slot::name);
    }
    return statement.innerNames(
        source instanceof Plan.CteScan scan ? scan.cte().query().outputs() : source.outputs());
  }

  private void declareElements(Plan.Unnest unnest, String name) {
    String alias = statement.name(name);
    String type = TypeNames.write(target, unnest.element().type());
    boolean standard = target == Dialect.POSTGRES || target == Dialect.DUCKDB;
    String element = standard ? alias + ".element" : alias;
    if (isJson(unnest)) {
      element = "nullif(" + element + ", 'null')";
    }
    qualified.put(
        unnest.element().id(),
        target == Dialect.REDSHIFT ? "cast(" + alias + " as " + type + ")" : element);
    Slot position = unnest.position();
    if (position != null) {
      int shift = unnest.firstPosition() - (standard ? 1 : 0);
      String counted = standard ? alias + ".place" : offsetName(name);
      qualified.put(
          position.id(), shift == 0 ? counted : "(" + counted + (shift > 0 ? " + 1)" : " - 1)"));
    }
  }

  private String offsetName(String alias) {
    return statement.name(Identifiers.unique(alias + "_offset", statement::isColumnName));
  }

  /** PostgreSQL holds an array of arrays or structs as JSON. */
  private boolean isJson(Plan.Unnest unnest) {
    return target == Dialect.POSTGRES
        && TypeNames.write(target, unnest.array().type()).equals("jsonb");
  }

  @Override
  public String qualified(int id) {
    String sql = qualified.get(id);
    aliasUsed |= sql != null;
    return sql == null ? outer.qualified(id) : sql;
  }

  @Override
  public String sql(int id) {
    String name = from instanceof Plan.Source ? bare.get(id) : null;
    return name == null || hiddenNames.contains(Identifiers.key(name))
        ? qualified(id)
        : statement.name(name);
  }

  /** Whether a result column of this name needs no AS for the column of this id. */
  boolean isNamed(int id, String name) {
    return name.equals(bare.get(id));
  }

  @Override
  public boolean hasAlias(String key) {
    return aliasKeys.contains(key) || outer.hasAlias(key);
  }

  /** Comes last, when it is known whether a lone table needs its alias. */
  String write(Plan plan, Lines lines) {
    if (plan instanceof Plan.Join join) {
      return join(join, lines);
    }
    String name = aliases.remove();
    String alias = statement.name(name);
    if (plan instanceof Plan.Scan scan) {
      return table(statement.relationSql.apply(scan.table()), alias);
    } else if (plan instanceof Plan.CteScan scan) {
      return table(statement.name(statement.cteName(scan.cte())), alias);
    } else if (plan instanceof Plan.Derived derived) {
      if (derived.lateral() && (target == Dialect.BIGQUERY || target == Dialect.REDSHIFT)) {
        throw statement.missing("lateral subqueries", derived.location());
      }
      String query =
          statement.query(
              derived.query(),
              columnNames(derived),
              derived.lateral() ? this : outer,
              lines.deeper());
      return (derived.lateral() ? "lateral " : "") + lines.block(query) + " as " + alias;
    } else if (plan instanceof Plan.Values values) {
      return values(values, alias, lines);
    }
    return unnest((Plan.Unnest) plan, name, lines);
  }

  private String table(String sql, String alias) {
    // Without an alias, a subquery's table would hide an outer one of its name.
    boolean needsAlias =
        aliasUsed
            || from instanceof Plan.Join
            || sql.startsWith("(")
            || !outer.equals(Columns.NONE);
    return needsAlias && !sql.equals(alias) ? sql + " as " + alias : sql;
  }

  private String join(Plan.Join join, Lines lines) {
    String left = write(join.left(), lines);
    String right =
        join.right() instanceof Plan.Join
            ? lines.block(write(join.right(), lines.deeper()))
            : write(join.right(), lines);
    String kind =
        join.kind() == Plan.Join.Kind.INNER
            ? ""
            : join.kind().name().toLowerCase(Locale.ROOT) + " ";
    String on =
        join.on() == null ? "" : " " + expressions(lines).conditions("on", join.on().expr(), lines);
    return left + lines.next() + kind + "join " + right + on;
  }

  private String values(Plan.Values values, String alias, Lines lines) {
    List<String> names = Lists.transform(columnNames(values), statement::name);
    boolean hasValues = target == Dialect.POSTGRES || target == Dialect.DUCKDB;
    ExprWriter expressions = expressions(lines);
    List<String> rows = new ArrayList<>();
    for (List<Expr> row : values.rows()) {
      List<String> cells = new ArrayList<>();
      for (Expr cell : row) {
        cells.add(
            expressions.write(cell)
                + (hasValues || !rows.isEmpty() ? "" : " as " + names.get(cells.size())));
      }
      rows.add(
          hasValues ? "(" + String.join(", ", cells) + ")" : "select " + String.join(", ", cells));
    }
    Lines inner = lines.deeper();
    return hasValues
        ? lines.block(inner.clause("values", ",", rows))
            + " as "
            + alias
            + " ("
            + String.join(", ", names)
            + ")"
        : lines.block(String.join(" union all" + inner.next(), rows)) + " as " + alias;
  }

  private String unnest(Plan.Unnest unnest, String name, Lines lines) {
    String alias = statement.name(name);
    String array = array(unnest, lines);
    Slot position = unnest.position();
    String offset = offsetName(name);
    return switch (target) {
      case BIGQUERY ->
          "unnest("
              + array
              + ") as "
              + alias
              + (position == null ? "" : " with offset as " + offset);
      case REDSHIFT -> {
        if (!(unnest.array() instanceof Expr.ColumnRef)) {
          throw statement.missing("UNNEST of anything but a column", unnest.location());
        }
        yield array + " as " + alias + (position == null ? "" : " at " + offset);
      }
      case POSTGRES, DUCKDB ->
          (isJson(unnest) ? "jsonb_array_elements(" : "unnest(")
              + array
              + (position == null
                  ? ") as " + alias + " (element)"
                  : ") with ordinality as " + alias + " (element, place)");
    };
  }

  private String array(Plan.Unnest unnest, Lines lines) {
    String sql = expressions(lines).write(unnest.array());
    if (unnest.array().type().kind() != SqlType.Kind.MAP) {
      return sql;
    }
    return switch (target) {
      case BIGQUERY -> sql;
      case DUCKDB -> "map_entries(" + sql + ")";
      case POSTGRES -> "jsonb_path_query_array(" + sql + ", '$.keyvalue()')";
      case REDSHIFT -> throw statement.missing("UNNEST of a map", unnest.location());
    };
  }

  private ExprWriter expressions(Lines lines) {
    return new ExprWriter(target, this, statement, lines.deeper());
  }
}
