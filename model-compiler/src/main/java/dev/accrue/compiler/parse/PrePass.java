package dev.accrue.compiler.parse;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.accrue.compiler.type.Dialect;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Writes the skeleton of a query's clauses. Most of their words may also be names, so this decides
 * by place which is which, and hands on each clause in the one form that JSqlParser reads rightly.
 */
final class PrePass {
  private static final Set<String> OTHER_JOINS = Words.of("asof semi anti positional");

  private final Cursor in;
  private final Skeleton out;
  private final Dialect dialect;
  private final TermMasker terms;

  PrePass(Cursor in, Skeleton out, Dialect dialect) {
    this.in = in;
    this.out = out;
    this.dialect = dialect;
    this.terms = new TermMasker(in, out, dialect, this::parenthesizedQuery);
  }

  void statement() {
    query();
    end();
  }

  void loneExpression() {
    out.add("select");
    terms.term();
    end();
  }

  private void end() {
    boolean ended = in.accept(";");
    if (in.peek().kind() != Token.Kind.END) {
      throw ended ? in.unsupported("a second statement") : in.unexpected(in.peek());
    }
  }

  private void parenthesizedQuery() {
    // JSqlParser looks only so far past opening parentheses for a SELECT.
    boolean doubled = in.at("(", "(") && in.afterBrackets(1) + 1 == in.afterBrackets(0);
    in.expect("(");
    if (doubled) {
      parenthesizedQuery();
      in.expect(")");
    } else {
      out.add("(");
      query();
      terms.close(")");
    }
  }

  private void query() {
    if (terms.keep("with")) {
      terms.keep("recursive");
      terms.list(this::commonTable);
    }
    do {
      if (in.at("(")) {
        parenthesizedQuery();
      } else if (terms.keep("values")) {
        terms.list(terms::term);
      } else if (in.at("select") || (dialect == Dialect.DUCKDB && in.at("from"))) {
        select();
      } else {
        throw in.expected("SELECT");
      }
    } while (setOperator());
    terms.orderBy();
    limits();
  }

  private void commonTable() {
    label();
    in.expect("as");
    out.add("as");
    if (!in.accept("materialized")) {
      in.accept("not", "materialized");
    }
    parenthesizedQuery();
  }

  private boolean setOperator() {
    if (dialect == Dialect.REDSHIFT && in.accept("minus")) {
      out.add("except");
    } else if (!terms.keepAny("union", "intersect", "except")) {
      return false;
    }
    terms.keepAny("all", "distinct");
    terms.keep("by", "name");
    return true;
  }

  private void select() {
    // DuckDB lets FROM come first, and then needs no select list.
    List<Skeleton.Piece> from = out.capture(this::from);
    out.add("select");
    if (in.accept("select")) {
      selectList();
    } else {
      out.operand(new Term.Star(null, List.of(), List.of(), List.of(), in.previous().line()));
    }
    out.paste(from.isEmpty() ? out.capture(this::from) : from);
    condition("where");
    if (terms.keep("group", "by")) {
      terms.list(terms::term);
    }
    condition("having");
    // JSqlParser wants QUALIFY before WINDOW, as in BigQuery; DuckDB has them the other way round.
    List<Skeleton.Piece> windows = out.capture(this::windows);
    condition("qualify");
    out.paste(windows.isEmpty() ? out.capture(this::windows) : windows);
  }

  private void selectList() {
    if (in.at("top") && in.peek(1).kind() == Token.Kind.NUMBER) {
      terms.keep("top");
      out.add("(");
      out.operand(new Term.Numeral(in.next().value(), in.previous().line()));
      out.add(")");
    }
    if (terms.keep("distinct", "on", "(")) {
      terms.list(terms::term);
      terms.close(")");
    } else if (!terms.keep("distinct")) {
      in.accept("all");
    }
    if (!terms.keep("as", "struct")) {
      in.accept("as", "value");
    }
    terms.list(this::item);
  }

  private void from() {
    if (terms.keep("from")) {
      sources();
    }
  }

  private void item() {
    terms.term();
    if (startsAlias()) {
      out.add("as");
      out.add(new Mark.Label(new Query.Alias(in.name(), List.of(), in.previous().line())));
    }
    if (!in.atEnd() && !in.at(",") && !startsClause()) {
      throw in.expected("a comma or FROM");
    }
  }

  private void condition(String keyword) {
    if (terms.keep(keyword)) {
      terms.term();
    }
  }

  private void windows() {
    if (terms.keep("window")) {
      terms.list(
          () -> {
            Token name = in.peek();
            in.name();
            in.expect("as");
            in.expect("(");
            List<String> base = List.of(terms.operators.baseWindow());
            out.add(new Mark.Label(new Query.Alias(name.value(), base, name.line())));
            out.add("as");
            terms.operators.window();
          });
    }
  }

  /** LIMIT, OFFSET and FETCH in any order become LIMIT and OFFSET. */
  private void limits() {
    List<Skeleton.Piece> offset = out.capture(this::offset);
    if (in.accept("fetch", "first") || in.accept("fetch", "next")) {
      out.add("limit");
      if (in.at("row") || in.at("rows")) {
        out.operand(new Term.Numeral("1", in.peek().line()));
      } else {
        terms.term();
      }
      skipRows();
      in.expect("only");
    } else if (!in.accept("limit", "all")) {
      condition("limit");
    }
    out.paste(offset.isEmpty() ? out.capture(this::offset) : offset);
  }

  private void offset() {
    if (in.at("offset")) {
      condition("offset");
      skipRows();
    }
  }

  private void skipRows() {
    if (!in.accept("rows")) {
      in.accept("row");
    }
  }

  private void sources() {
    terms.list(this::joinedSources);
  }

  private void joinedSources() {
    source();
    while (Words.JOINS.contains(in.peek().key())) {
      terms.keep("natural");
      if (terms.keepAny("left", "right", "full")) {
        in.accept("outer");
      } else {
        terms.keepAny("inner", "cross");
      }
      in.expect("join");
      out.add("join");
      source();
      if (terms.keep("using", "(")) {
        terms.list(terms::term);
        terms.close(")");
      } else {
        condition("on");
      }
      refuseOtherSources();
    }
  }

  /** A PIVOT becomes a join, in parentheses, with a function that takes its parts as arguments. */
  private void source() {
    List<Skeleton.Piece> source = out.capture(this::plainSource);
    if (!startsPivot()) {
      out.paste(source);
      return;
    }
    Token keyword = in.next();
    boolean keepsNulls = !in.accept("exclude", "nulls") && in.accept("include", "nulls");
    out.add("(");
    out.paste(source);
    out.add("cross join");
    out.add(new Mark.Reshape(keyword.is("unpivot"), keepsNulls, keyword.line()));
    terms.pivot();
    out.add(")");
    alias();
  }

  private boolean startsPivot() {
    return (in.at("pivot") || in.at("unpivot")) && (in.peek(1).is("(") || in.peek(2).is("nulls"));
  }

  private void alias() {
    if (startsAlias()) {
      out.add("as");
      label();
    }
  }

  private void plainSource() {
    int function = -1;
    boolean lateral = in.accept("lateral");
    if (in.opensQuery(0)) {
      if (lateral) {
        out.add("lateral");
      }
      parenthesizedQuery();
    } else if (terms.keep("(")) {
      sources();
      terms.close(")");
    } else {
      Term.Name name = tableName();
      if (in.at("(")) {
        function = terms.call(name);
      } else {
        out.operand(name);
      }
    }
    if (function >= 0 && in.accept("with", "ordinality")) {
      out.numberRows(function, null);
      function = -1;
    }
    refuseOtherSources();
    if (!startsPivot()) {
      alias();
    }
    if (function >= 0 && in.accept("with", "offset")) {
      out.numberRows(function, startsAlias() ? in.name() : "offset");
    }
    refuseOtherSources();
  }

  private void refuseOtherSources() {
    String word = in.peek().key();
    Token next = in.peek(1);
    if (OTHER_JOINS.contains(word) && Words.JOINS.contains(next.key())) {
      if (dialect == Dialect.DUCKDB) {
        throw in.unsupported(Ascii.toUpperCase(word) + " JOIN");
      }
    } else if (word.equals("tablesample") || word.equals("match_recognize")) {
      throw in.unsupported(Ascii.toUpperCase(word));
    }
  }

  private Term.Name tableName() {
    if (!in.peek().isName() || Words.RESERVED.contains(in.peek().key())) {
      throw in.expected("a table");
    }
    if (dialect != Dialect.BIGQUERY) {
      return terms.path();
    }
    // A project's name may hold dashes and digits, and one pair of backticks the whole path.
    int line = in.peek().line();
    StringBuilder path = new StringBuilder();
    do {
      path.append(in.next().value());
    } while (continuesPath(in.previous(), in.peek()));
    return new Term.Name(Splitter.on('.').splitToList(path), true, line);
  }

  private static boolean continuesPath(Token last, Token next) {
    boolean part = next.isName() || next.kind() == Token.Kind.NUMBER;
    boolean touches = last.end() == next.start();
    return last.is(".")
        ? part
        : next.is(".") || (touches && (next.is("-") || (part && !last.isName())));
  }

  /** Whether an alias follows, taking its AS if it has one. */
  private boolean startsAlias() {
    String word = in.peek().key();
    return in.accept("as")
        || (in.peek().isName()
            && !Words.RESERVED.contains(word)
            && !Words.JOINS.contains(word)
            && !startsClause());
  }

  private boolean startsClause() {
    return Words.CLAUSES.contains(in.peek().key())
        || (dialect == Dialect.REDSHIFT && in.at("minus"));
  }

  private void label() {
    int line = in.peek().line();
    String name = in.name();
    List<String> columns = new ArrayList<>();
    if (in.accept("(")) {
      do {
        columns.add(in.name());
      } while (in.accept(","));
      in.expect(")");
    }
    out.add(new Mark.Label(new Query.Alias(name, columns, line)));
  }
}
