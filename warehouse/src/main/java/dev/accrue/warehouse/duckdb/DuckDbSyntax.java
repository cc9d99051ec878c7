package dev.accrue.warehouse.duckdb;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.warehouse.jdbc.Session;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import org.duckdb.DuckDBDriver;

/** DuckDB's own parser, which runs nothing. */
public final class DuckDbSyntax {
  private static final ObjectMapper JSON = new ObjectMapper();

  private DuckDbSyntax() {}

  /** The syntax error that DuckDB finds, if any. No database file is opened. */
  public static Optional<Diagnostic> errorIn(SqlText sql) {
    try (Connection memory = new DuckDBDriver().connect("jdbc:duckdb:", new Properties())) {
      JsonNode parsed = parse(new Session(memory), sql.text());
      long before =
          sql.text()
              .stripTrailing()
              .codePoints()
              .limit(parsed.path("position").asLong())
              .filter(c -> c == '\n')
              .count();
      return error(parsed)
          .map(reason -> new Diagnostic(reason, sql.locate((int) before + 1), null));
    } catch (SQLException e) {
      throw new AccrueException(
          ErrorCode.WAREHOUSE, "DuckDB's parser failed: " + e.getMessage(), e);
    }
  }

  static JsonNode parse(Session session, String sql) throws SQLException {
    try {
      return JSON.readTree(
          session.values("select json_serialize_sql(cast(? as varchar))", sql).get(0));
    } catch (JsonProcessingException e) {
      throw new AccrueException(ErrorCode.SQL_SYNTAX, "the query is nested too deeply", e);
    }
  }

  static Optional<String> error(JsonNode parsed) {
    return parsed.path("error_type").asText().equals("parser")
        ? Optional.of(parsed.path("error_message").asText())
        : Optional.empty();
  }
}
