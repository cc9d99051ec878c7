package dev.accrue.compiler.model;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * The order of text. A PostgreSQL project on PostgreSQL means the database's own order; everything
 * else, the stream included, goes by code point.
 */
public final class Collation {
  private static final String BY_CODE_POINT = " collate \"C\"";
  private static final Pattern QUOTED_OR_COLLATE =
      Pattern.compile("(\\b[eE]'(?:[^'\\\\]|\\\\.)*+'|'[^']*+'|\"[^\"]*+\")|" + BY_CODE_POINT);

  private final boolean isTheDatabases;
  private final Supplier<Boolean> differs;

  Collation(Project project, WarehouseAccess warehouse) {
    isTheDatabases =
        project.dialect() == Dialect.POSTGRES && project.target().dialect() == Dialect.POSTGRES;
    SqlText probe =
        SqlText.of("select 'a' < 'B' or 'é' < 'z' as differs", "the check of the collation");
    differs =
        Suppliers.memoize(() -> warehouse.query(probe, Dialect.POSTGRES).vector(0).getLong(0) != 0);
  }

  /** Whether the stream would get another value than the database does. */
  public boolean changes(Expr expr) {
    return isTheDatabases
        && SqlWriter.write(expr, Dialect.POSTGRES, column -> "c").contains(BY_CODE_POINT)
        && differs.get();
  }

  /** Written SQL, ordering text as the model itself does. */
  public String apply(String sql) {
    return isTheDatabases ? QUOTED_OR_COLLATE.matcher(sql).replaceAll("$1") : sql;
  }
}
