package dev.accrue.compiler.parse;

import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.type.Dialect;
import java.util.function.Consumer;
import net.sf.jsqlparser.parser.CCJSqlParser;
import net.sf.jsqlparser.parser.CCJSqlParserConstants;
import net.sf.jsqlparser.parser.ParseException;
import net.sf.jsqlparser.parser.StringProvider;
import net.sf.jsqlparser.statement.select.Select;

/** Parses SQL. Whatever isn't understood in full is an AccrueException with file and line. */
public final class SqlParser {
  private SqlParser() {}

  public static Query query(SqlText sql, Dialect dialect) {
    return parse(sql, dialect, PrePass::statement);
  }

  public static Term term(SqlText sql, Dialect dialect) {
    return ((Query.Select) parse(sql, dialect, PrePass::loneExpression)).items().get(0).term();
  }

  private static Query parse(SqlText sql, Dialect dialect, Consumer<PrePass> start) {
    Cursor cursor = new Cursor(sql, dialect);
    Skeleton skeleton = new Skeleton(cursor);
    start.accept(new PrePass(cursor, skeleton, dialect));
    CCJSqlParser parser =
        new CCJSqlParser(new StringProvider(skeleton.text())).withAllowComplexParsing(false);
    Select select;
    try {
      select = parser.Select();
    } catch (ParseException e) {
      select = null;
    }
    if (select == null || parser.getToken(1).kind != CCJSqlParserConstants.EOF) {
      throw cursor.unexpected(skeleton.origin(parser.getToken(1).beginLine));
    }
    Query query = new QueryReader(skeleton, cursor, dialect).query(select);
    skeleton.requireAllTaken();
    return query;
  }
}
