package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.apply;
import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.coalesce;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.test;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.SqlType.BOOLEAN;
import static dev.accrue.compiler.type.SqlType.FLOAT64;
import static dev.accrue.compiler.type.SqlType.STRING;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** FORMAT and PRINTF, as the text and the values that their constant template joins. */
final class Templates {
  private static final Pattern PIECE =
      Pattern.compile("(?s)%(0?)(\\d{0,3})(?:[.](\\d{1,2}))?(.?)|[^%]+");

  private Templates() {}

  static void define(FunctionTable table) {
    table.spell("bq pg: format(template, any?...)", Templates::bind);
    table.spell("duck: printf(template, any?...)", Templates::bind);
  }

  private static Expr bind(Site site) {
    List<Expr> pieces = new ArrayList<>(List.of(Literal.of("")));
    int used = 0;
    for (MatchResult piece : PIECE.matcher(site.constantText(0)).results().toList()) {
      if (piece.group(4) == null || piece.group().equals("%%")) {
        pieces.add(Literal.of(piece.group().replace("%%", "%")));
      } else if (site.has(++used)) {
        pieces.add(padded(site, piece, value(site, piece, site.get(used))));
      } else {
        throw new AccrueException(
            ErrorCode.SQL_MEANING, "'" + site.name() + "' has too few arguments for its template");
      }
    }
    return StringFunctions.concat(
        pieces.stream().skip(Math.min(1, pieces.size() - 1)).toArray(Expr[]::new));
  }

  private static Expr value(Site site, MatchResult piece, Expr value) {
    SqlType type = value.type();
    String letter = piece.group(4);
    if (site.in(POSTGRES)) {
      if (piece.group().equals("%s") && !type.equals(BOOLEAN)) {
        return coalesce(site.print(value), Literal.of(""));
      }
    } else if (letter.equals("f") && type.isNumeric() && !type.isInteger()) {
      int places = piece.group(3) == null ? 6 : Integer.parseInt(piece.group(3));
      return site.in(BIGQUERY) && !type.isFloat()
          ? Printing.print(
              POSTGRES,
              cast(
                  value,
                  SqlType.decimal(Decimals.MAX_DIGITS, Math.min(places, Decimals.MAX_DIGITS))))
          : call("print fixed", STRING, cast(value, FLOAT64), Literal.of(places));
    } else if (piece.group(3) == null
        && (letter.matches("[di]")
            ? type.isInteger()
            : letter.equals("s") && type.kind() == Kind.STRING)) {
      return Printing.print(site.dialect(), value);
    }
    throw site.unsupported("with '" + piece.group() + "' for a value of type " + type);
  }

  private static Expr padded(Site site, MatchResult piece, Expr text) {
    if (piece.group(2).isEmpty()) {
      return text;
    }
    Expr missing =
        apply("-", Literal.of(Long.parseLong(piece.group(2))), StringFunctions.length(text));
    boolean zeros = !piece.group(1).isEmpty() && !piece.group(4).equals("s");
    Expr padding =
        call(
            "repeat",
            STRING,
            Literal.of(zeros ? "0" : " "),
            when(compare(missing, ">", 0), missing, Literal.of(0)));
    Expr signed =
        StringFunctions.concat(Literal.of("-"), padding, site.bind("substr", text, Literal.of(2)));
    return when(
        zeros ? test("starts_with", text, Literal.of("-")) : Exprs.FALSE,
        signed,
        StringFunctions.concat(padding, text));
  }
}
