package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.SqlType.STRING;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import java.util.Locale;

/**
 * Unicode's full change of case, which is BigQuery's: a letter may become two, or depend on its
 * place. The other warehouses change letter for letter, so the usual exceptions are replaced first.
 */
final class LetterCase {
  private static final String GREEK = "Ά-ώ";

  private LetterCase() {}

  static void define(FunctionTable table) {
    table
        .define("full upper")
        .sql("upper({0})", BIGQUERY)
        .values(r -> r.text(0).toUpperCase(Locale.ROOT))
        .means(c -> call("upper", STRING, replace(c.arguments().get(0), "ß", "SS")));
    table
        .define("full lower")
        .sql("lower({0})", BIGQUERY)
        .values(r -> r.text(0).toLowerCase(Locale.ROOT))
        .means(
            c -> {
              Expr dotted = replace(c.arguments().get(0), "İ", "İ".toLowerCase(Locale.ROOT));
              String lastSigma = "([" + GREEK + "])Σ($|[^" + GREEK + "A-Za-z])";
              return call("lower", STRING, Regexes.replace(dotted, lastSigma, "\\1ς\\2"));
            });
  }

  private static Expr replace(Expr text, String letter, String replacement) {
    return call("replace", STRING, text, Literal.of(letter), Literal.of(replacement));
  }
}
