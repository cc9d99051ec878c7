package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.JSON;
import static dev.accrue.compiler.type.SqlType.STRING;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Structs and maps. {@link TypeNames#write} says how each warehouse holds nested types. */
final class NestedFunctions {
  private NestedFunctions() {}

  static void define(FunctionTable table) {
    table
        .define("field")
        .spelt("., [](struct, key)", NestedFunctions::field)
        .spelt("duck: struct_extract(struct, key)", NestedFunctions::field)
        .sql(NestedFunctions::writeField)
        .jvm(
            call -> {
              int index = indexOf(call.arguments().get(0).type(), Exprs.textArgument(call, 1));
              return Kernels.values(r -> r.list(0).get(index));
            });
    table
        .define("struct")
        .spelt("struct(key, any, any?...)", NestedFunctions::struct)
        .sql(NestedFunctions::writeStruct)
        .jvm(call -> NestedFunctions::collect);
    table
        .define("map_element")
        .spelt("[](map, any)", s -> mapElement(s, s.as(1, s.type(0).fields().get(0).type())))
        .spelt(".(map, key)", s -> mapElement(s, s.as(1, s.type(0).fields().get(0).type())))
        .sql(
            w ->
                w.on(POSTGRES)
                    ? fromJsonb(w, w.fill("cast({1} as text)"))
                    : w.pick(
                        "(select _value from (select key as _key, value as _value from unnest({0})) where _key = {1})",
                        "cast({0}[{1}] as {type})", "", "{0}[{1}]"))
        .values(r -> ((Map<?, ?>) r.object(0)).get(r.boxed(1)));
  }

  private static Expr field(Site site) {
    Column field = site.type(0).fields().get(indexOf(site.type(0), site.constantText(1)));
    return call("field", field.type(), site.get(0), Literal.of(field.name()));
  }

  private static int indexOf(SqlType struct, String name) {
    List<String> names = struct.fields().stream().map(Column::name).toList();
    return names.contains(name)
        ? names.indexOf(name)
        : IntStream.range(0, names.size())
            .filter(i -> names.get(i).equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new AccrueException(
                            ErrorCode.SQL_MEANING, struct + " has no field '" + name + "'")
                        .withHelp(Suggestions.didYouMean(name, names)));
  }

  private static Expr struct(Site site) {
    List<Column> fields = new ArrayList<>();
    List<Expr> values = new ArrayList<>();
    for (int i = 0; site.has(i + 1); i += 2) {
      fields.add(new Column(site.constantText(i), site.type(i + 1)));
      values.add(site.get(i + 1));
    }
    return call("struct", SqlType.struct(fields), values);
  }

  private static Expr mapElement(Site site, Expr key) {
    return call("map_element", site.type(0).element(), site.get(0), key);
  }

  /** Only a cast that leaves the values as they are runs on the JVM. */
  static @Nullable Kernel castKernel(SqlType from, SqlType to) {
    return keepsValues(from, to) ? (row, out) -> row.copy(0, out) : null;
  }

  private static boolean keepsValues(SqlType from, SqlType to) {
    if (from.isNested()) {
      return from.kind() == to.kind()
          && from.fields().size() == to.fields().size()
          && IntStream.range(0, from.fields().size())
              .allMatch(i -> keepsValues(from.fields().get(i).type(), to.fields().get(i).type()));
    }
    return from.equals(to)
        || from.kind() == Kind.NULL
        || (to.isInteger() && Casts.widens(from, to))
        || (to.equals(STRING) && (from.kind() == Kind.STRING || from.equals(JSON)));
  }

  static void collect(Row row, Vector out) {
    out.addObject(IntStream.range(0, row.size()).mapToObj(row::boxed).toList());
  }

  static boolean isJsonb(SqlType type) {
    return TypeNames.write(POSTGRES, type).equals("jsonb");
  }

  private static String writeField(CallWriter w) {
    String name = Exprs.textArgument(w.expr(), 1);
    if (w.on(POSTGRES)) {
      return fromJsonb(w, w.string(name));
    }
    String path =
        w.fill(w.on(DUCKDB) ? "struct_extract({0}, {1})" : "{0}.{a}", w.target().quote(name));
    return w.on(REDSHIFT) && !w.type().isNested() ? w.typed(path) : path;
  }

  /** A member of the first argument, which PostgreSQL holds as jsonb, in the call's type. */
  static String fromJsonb(CallWriter w, String key) {
    SqlType type = w.type();
    if (isJsonb(type)) {
      return w.fill("nullif({0} -> {a}, 'null')", key);
    }
    return w.fill(
        switch (type.kind()) {
          case ARRAY ->
              "case when jsonb_typeof({0} -> {a}) = 'array' then cast(array(select jsonb_array_elements_text({0} -> {a})) as {type}) end";
          case BYTES -> "decode({0} ->> {a}, 'base64')";
          default -> "cast({0} ->> {a} as {type})";
        },
        key);
  }

  private static String writeStruct(CallWriter w) {
    StringJoiner items = new StringJoiner(", ");
    for (int i = 0; i < w.arguments().size(); i++) {
      String name = w.type().fields().get(i).name();
      items.add(
          w.pick(
              "{a} as {b}",
              "{c}, {a}",
              w.type(i).equals(BYTES) ? "{c}, encode({a}, 'base64')" : "{c}, {a}",
              "{b} := {a}",
              w.get(i),
              w.target().quote(name),
              w.string(name)));
    }
    return w.pick(
        "struct({a})", "object({a})", "jsonb_build_object({a})", "struct_pack({a})", items);
  }
}
