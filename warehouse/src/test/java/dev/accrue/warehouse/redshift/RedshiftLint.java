package dev.accrue.warehouse.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds what PostgreSQL runs but Redshift refuses, or silently narrows. */
public final class RedshiftLint {
  private static final int MAX_STATEMENT_BYTES = 16 << 20;
  private static final Pattern QUOTED =
      Pattern.compile(
          "'(?:[^'\\\\]++|\\\\.|'')*+'|\"(?:[^\"]++|\"\")*+\"|--[^\\n]*+|/\\*.*?\\*/",
          Pattern.DOTALL);
  private static final Pattern COMMITS_OR_CANT_NEST =
      Pattern.compile(
          "(?is)\\s*(truncate|vacuum|alter table \\S+ (append|alter column)|create external)\\b.*");
  private static final Pattern READS_TABLE =
      Pattern.compile("(?i)\\b(from|into|update) (?!pg_|svv_)[\"a-z_]");
  private static final Pattern LEADER_ONLY =
      Pattern.compile(
          "(?i)\\b(now\\(|current_timestamp|age\\(|current_schema|generate_series|localtimestamp)");
  private static final Pattern LONG_HEX = Pattern.compile("from_hex\\('[0-9a-f]{65536}");
  private static final Map<String, Pattern> RULES = new LinkedHashMap<>();

  static {
    rule("indexes, sequences and triggers", "create (unique )?(index|sequence|trigger)\\b");
    rule(
        "table partitioning and CHECK",
        "^\\s*create [^;]*?table \\S+ \\(.*(\\) partition by| check \\()");
    rule("COMMENT on a materialized view", "^\\s*comment on materialized\\b");
    rule("a subscript on a function", "\\bsplit_to_array\\([^\\[]*\\)\\[");
    rule("a reserved word as a name", "\\bas (start|connect)\\b");
    rule("savepoints", "\\bsavepoint\\b");
    rule("VALUES as a table", "\\(\\s*values\\b");
    rule("row and array constructors", "\\brow\\s*\\(|\\barray\\s*\\[");
    rule("locale collations", "\\bcollate \"");
    rule("ON CONFLICT and RETURNING", "\\bon conflict\\b|\\breturning\\b");
    rule("DISTINCT ON", "\\bdistinct on\\b");
    rule("FILTER on an aggregate", "\\bfilter \\(\\s*where\\b");
    rule("an alias on the target of a DELETE", "\\bdelete from \\S+\\s+(?!using\\b|where\\b)\\w");
    rule("a condition on a clause of MERGE", "\\bwhen (not )?matched (and|by)\\b");
    rule("IS DISTINCT FROM", "\\bis (not )?distinct from\\b");
    rule("the type", "(\" | as |::)(bytea|jsonb?|uuid|(big)?serial)\\s*[,)]|\\w\\[]");
    rule("a column of INTERVAL", "^\\s*create [^;]*?table \\S+ \\(.*\" interval[,)]");
    // A cast to TEXT passes, since dbt's own macros write it.
    rule(
        "TEXT, VARCHAR or NUMERIC without a size",
        "(\" text|(\" | as )(varchar|numeric|decimal))\\s*[,)]");
    rule(
        "the function",
        "\\b(string_agg|array_(?!to_string.relacl)\\w+|unnest|div|format|encode|clock_timestamp|pg_advisory\\w+|hashtext\\w*)\\(");
    rule("concat of more than two", "\\bconcat\\([^(),]*,[^(),]*,");
  }

  private RedshiftLint() {}

  private static void rule(String what, String pattern) {
    RULES.put(what, Pattern.compile(pattern, Pattern.CASE_INSENSITIVE | Pattern.DOTALL));
  }

  /** Why Redshift wouldn't run the statement as PostgreSQL does, if it wouldn't. */
  public static Optional<String> check(String statement, boolean inTransaction) {
    if (statement.getBytes(UTF_8).length > MAX_STATEMENT_BYTES) {
      return Optional.of("a statement over 16 MB");
    }
    if (LONG_HEX.matcher(statement).find()) {
      return Optional.of("FROM_HEX of more than a VARCHAR holds");
    }
    String code = QUOTED.matcher(statement).replaceAll(quoted -> blank(quoted.group().charAt(0)));
    if (inTransaction && COMMITS_OR_CANT_NEST.matcher(code).matches()) {
      return Optional.of("in a transaction, a statement that ends it");
    }
    if (LEADER_ONLY.matcher(code).find() && READS_TABLE.matcher(code).find()) {
      return Optional.of("a function of the leader node beside a table");
    }
    for (Map.Entry<String, Pattern> rule : RULES.entrySet()) {
      Matcher found = rule.getValue().matcher(code);
      if (found.find()) {
        return Optional.of(rule.getKey() + ": " + found.group().strip());
      }
    }
    return Optional.empty();
  }

  private static String blank(char opening) {
    return opening == '\'' ? "''" : opening == '"' ? "\"x\"" : " ";
  }
}
