package dev.accrue.warehouse.duckdb;

import com.google.common.hash.Hashing;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HexFormat;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBScalarFunctionBuilder;

/**
 * What translated SQL calls for a function of another warehouse that DuckDB's SQL can't express.
 */
public final class DuckDbFunctions {
  private DuckDbFunctions() {}

  public static void register(Connection connection) throws SQLException {
    try (DuckDBScalarFunctionBuilder function = DuckDBFunctions.scalarFunction()) {
      function
          .withName("accrue_farm_fingerprint")
          .withParameter(String.class)
          .withReturnType(Long.class)
          .withNullInNullOut()
          .withFunction(
              (String hex) ->
                  hex == null
                      ? null
                      : Hashing.farmHashFingerprint64()
                          .hashBytes(HexFormat.of().parseHex(hex))
                          .asLong())
          .register(connection);
    }
  }
}
