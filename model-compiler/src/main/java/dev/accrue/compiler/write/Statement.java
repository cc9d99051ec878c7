package dev.accrue.compiler.write;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.plan.Cte;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Plans;
import dev.accrue.compiler.plan.Select;
import dev.accrue.compiler.plan.Slot;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Writes one query. All its CTEs go to the top, the one place where every target takes them. */
final class Statement {
  final Dialect target;
  final Function<TableName, String> relationSql;
  private final Plan plan;
  private final Rewrites rewrites;
  private final Set<String> columnNames = new HashSet<>();
  private final Map<Cte, String> cteNames = new HashMap<>();
  private final Set<String> takenCteNames = new HashSet<>();

  Statement(Plan plan, Dialect target, Function<TableName, String> relationSql) {
    this.plan = plan;
    this.target = target;
    this.relationSql = relationSql;
    this.rewrites = new Rewrites(target);
  }

  String write(Columns outer, Lines lines) {
    List<Cte> ctes = new ArrayList<>();
    collect(plan, ctes);
    List<String> definitions = new ArrayList<>();
    for (Cte cte : ctes) {
      List<String> names = innerNames(cte.query().outputs());
      String columns =
          cte.recursive() && target == Dialect.REDSHIFT
              ? " (" + String.join(", ", Lists.transform(names, this::name)) + ")"
              : "";
      definitions.add(
          name(cteName(cte))
              + columns
              + " as "
              + lines.block(query(cte.query(), names, outer, lines.deeper())));
    }
    String body = query(plan, Lists.transform(plan.outputs(), Slot::name), outer, lines);
    if (ctes.isEmpty()) {
      return body;
    }
    String with = ctes.stream().anyMatch(Cte::recursive) ? "with recursive " : "with ";
    return with + String.join("," + lines.next(), definitions) + lines.next() + body;
  }

  /** Lists each CTE after those that it reads, and notes the names of all columns. */
  private void collect(Plan node, List<Cte> ctes) {
    if (!(node instanceof Plan.Join)) {
      node.outputs().forEach(slot -> columnNames.add(Identifiers.key(slot.name())));
    }
    if (node instanceof Plan.CteScan scan) {
      Cte cte = scan.cte();
      if (!cteNames.containsKey(cte)) {
        String name = Identifiers.unique(cte.name(), takenCteNames::contains);
        takenCteNames.add(Identifiers.key(name));
        cteNames.put(cte, name);
        collect(cte.query(), ctes);
        ctes.add(cte);
      }
      return;
    }
    node.inputs().forEach(input -> collect(input, ctes));
    node.expressions().forEach(expr -> Plans.subqueries(expr).forEach(rows -> collect(rows, ctes)));
  }

  String cteName(Cte cte) {
    return cteNames.getOrDefault(cte, cte.name());
  }

  /** BigQuery takes a name that is both a table's and a column's for the table, or for neither. */
  boolean isColumnName(String key) {
    return columnNames.contains(key);
  }

  /** Names for the columns of an inner query, which unlike the result's must all differ. */
  List<String> innerNames(List<Slot> slots) {
    Set<String> taken = new HashSet<>();
    List<String> names = new ArrayList<>();
    for (Slot slot : slots) {
      String name = Identifiers.unique(slot.name(), taken::contains);
      taken.add(Identifiers.key(name));
      names.add(name);
    }
    return names;
  }

  String query(Plan query, List<String> names, Columns outer, Lines lines) {
    try {
      return query instanceof Plan.SetOperation set
          ? setOperation(set, names, outer, lines)
          : new SelectWriter(this, rewrites.apply((Select) query), outer, lines).write(names);
    } catch (AccrueException e) {
      throw e.at(query.location());
    }
  }

  private String setOperation(
      Plan.SetOperation set, List<String> names, Columns outer, Lines lines) {
    String kind = set.kind().name().toLowerCase(Locale.ROOT);
    if (set.all()
        && set.kind() != Plan.SetOperation.Kind.UNION
        && (target == Dialect.BIGQUERY || target == Dialect.REDSHIFT)) {
      throw missing(set.kind() + " ALL", set.location());
    }
    String operator = kind + (set.all() ? " all" : target == Dialect.BIGQUERY ? " distinct" : "");
    List<String> operands = new ArrayList<>();
    for (Plan input : set.inputs()) {
      boolean plain =
          input instanceof Select select && select.orderBy().isEmpty() && select.limit() == null;
      operands.add(
          plain
              ? query(input, names, outer, lines)
              : lines.block(query(input, names, outer, lines.deeper())));
    }
    return String.join(lines.next() + operator + lines.next(), operands);
  }

  String name(String identifier) {
    return Identifiers.write(target, identifier);
  }

  AccrueException missing(String feature, Location location) {
    return new AccrueException(
        ErrorCode.UNSUPPORTED, location, target.adapterType() + " has no " + feature);
  }
}
