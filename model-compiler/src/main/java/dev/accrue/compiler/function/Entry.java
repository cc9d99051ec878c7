package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A function that means the same everywhere: its spellings with their type rules, its SQL for each
 * target and its implementation on the JVM. SQL is a template; see {@link CallWriter#fill}.
 */
final class Entry {
  /** Gives null where the target has no such form. */
  interface Sql {
    @Nullable String write(CallWriter writer);
  }

  /** Gives null where the JVM can't evaluate the call. */
  interface Jvm {
    @Nullable Kernel prepare(Call call);
  }

  /** Gives null where the call has no definition in terms of others. */
  interface Meaning {
    @Nullable Expr expand(Call call);
  }

  /** Templates that repeat an argument double the SQL each time that they are nested. */
  private static final int MAX_SQL_LENGTH = 4 << 20;

  /** Named one by one, so that a new dialect is refused until it has SQL of its own. */
  private static final List<Dialect> USUAL_TARGETS =
      List.of(Dialect.BIGQUERY, Dialect.REDSHIFT, Dialect.POSTGRES, Dialect.DUCKDB);

  private final FunctionTable table;
  private final String name;
  private final Map<Dialect, Sql> sql = new EnumMap<>(Dialect.class);
  private Jvm jvm = call -> null;
  private Meaning meaning = call -> null;
  private boolean typed;
  private boolean isVolatile;
  private int revision;

  Entry(FunctionTable table, String name) {
    this.table = table;
    this.name = name;
  }

  /** A spelling that passes its arguments on as they are. See {@link Spelling#parse}. */
  Entry spelt(String signature, SqlType result) {
    return spelt(signature, site -> call(name, result, site.arguments()));
  }

  Entry spelt(String signature, Function<Site, Expr> binder) {
    table.spell(signature, binder);
    return this;
  }

  /** The SQL for the targets given, or else for all. A later call overrides an earlier one. */
  Entry sql(String template, Dialect... targets) {
    return sql(writer -> writer.fill(template), targets);
  }

  Entry sql(Sql form, Dialect... targets) {
    (targets.length == 0 ? USUAL_TARGETS : List.of(targets))
        .forEach(target -> sql.put(target, form));
    return this;
  }

  /** Casts the SQL's result, where engines give it another type than the call has. */
  Entry typed() {
    typed = true;
    return this;
  }

  /** The same in terms of other entries, for targets with no SQL and for a JVM with no kernel. */
  Entry means(Meaning expansion) {
    meaning = expansion;
    return this;
  }

  Entry jvm(Jvm implementation) {
    jvm = implementation;
    return this;
  }

  Entry longs(ToLongFunction<Row> function) {
    return jvm(call -> Kernels.longs(function));
  }

  Entry doubles(ToDoubleFunction<Row> function) {
    return jvm(call -> Kernels.doubles(function));
  }

  Entry booleans(Predicate<Row> function) {
    return jvm(call -> Kernels.booleans(function));
  }

  Entry values(Kernels.Boxed function) {
    return jvm(call -> Kernels.values(function));
  }

  Entry differsEachTime() {
    isVolatile = true;
    return this;
  }

  /** Raised with each correction of what the entry gives, so that stored results are rebuilt. */
  Entry revised(int corrections) {
    revision = corrections;
    return this;
  }

  int revision() {
    return revision;
  }

  boolean isVolatile() {
    return isVolatile;
  }

  @Nullable Kernel kernel(Call call) {
    return jvm.prepare(call);
  }

  @Nullable Expr expand(Call call) {
    return meaning.expand(call);
  }

  String write(CallWriter writer) {
    Sql form = sql.get(writer.target());
    String text = form == null ? null : form.write(writer);
    if (text != null) {
      if (text.length() > MAX_SQL_LENGTH) {
        throw CallWriter.tooLarge(name);
      }
      return typed ? writer.typed(text) : text;
    }
    Expr expansion = writer.expr() instanceof Call call ? expand(call) : null;
    if (expansion == null) {
      throw writer.unsupported("'" + name + "'");
    }
    return writer.sql(expansion);
  }
}
