package dev.accrue.warehouse.duckdb;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.ReadOnly;
import dev.accrue.warehouse.jdbc.Session;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Lets through one SELECT that reads only the database. DuckDB can turn file access off only for
 * the whole instance, where models need it, so this reads DuckDB's own parse tree instead.
 */
final class ReadOnlyQueries {
  private static final Pattern HARMLESS_TABLE_FUNCTION =
      Pattern.compile(
          "range|generate_series|unnest|repeat|json_each|json_tree|pg_timezone_names"
              + "|pragma_(table_info|storage_info|database_size|version)"
              + "|duckdb_(columns|constraints|functions|indexes|keywords|memory|schemas|tables|types|views)");
  private static final Set<String> HARMFUL_FUNCTIONS =
      Set.of("nextval", "write_log", "getenv", "current_setting", "json_serialize_plan");

  private ReadOnlyQueries() {}

  static void check(Session session, String sql) throws SQLException {
    JsonNode parsed = DuckDbSyntax.parse(session, sql);
    Optional<String> error = DuckDbSyntax.error(parsed);
    if (error.isPresent()) {
      throw new AccrueException(ErrorCode.WAREHOUSE, error.get());
    }
    if (parsed.path("statements").size() != 1) {
      throw ReadOnly.notOneSelect();
    }
    check(session, parsed);
  }

  private static void check(Session session, JsonNode node) throws SQLException {
    String type = node.path("type").asText();
    if (type.equals("TABLE_FUNCTION")) {
      String function = functionName(node.path("function"));
      if (!HARMLESS_TABLE_FUNCTION.matcher(function).matches()) {
        throw ReadOnly.forbidden(function);
      }
    } else if (HARMFUL_FUNCTIONS.contains(functionName(node))) {
      throw ReadOnly.forbidden(functionName(node));
    } else if (type.equals("BASE_TABLE")) {
      checkIsNoFile(session, node);
    }
    for (JsonNode child : node) {
      check(session, child);
    }
  }

  /** DuckDB takes an unknown name with a dot in it, such as {@code data.csv}, for a file. */
  private static void checkIsNoFile(Session session, JsonNode table) throws SQLException {
    List<String> parts =
        Stream.of("catalog_name", "schema_name", "table_name")
            .map(part -> table.path(part).asText())
            .filter(part -> !part.isEmpty())
            .toList();
    if (String.join(".", parts).contains(".")) {
      // Fails, and suggests a name, unless the catalog has the table.
      String name = parts.stream().map(Dialect.DUCKDB::quote).collect(joining("."));
      session.update("from pragma_table_info(" + DuckDb.string(name) + ")");
    }
  }

  private static String functionName(JsonNode call) {
    return call.path("function_name").asText().toLowerCase(Locale.ROOT);
  }
}
