package dev.accrue.compiler.function;

import static dev.accrue.compiler.function.Exprs.call;
import static dev.accrue.compiler.function.Exprs.cast;
import static dev.accrue.compiler.function.Exprs.compare;
import static dev.accrue.compiler.function.Exprs.fail;
import static dev.accrue.compiler.function.Exprs.when;
import static dev.accrue.compiler.type.Dialect.BIGQUERY;
import static dev.accrue.compiler.type.Dialect.DUCKDB;
import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static dev.accrue.compiler.type.Dialect.REDSHIFT;
import static dev.accrue.compiler.type.SqlType.BYTES;
import static dev.accrue.compiler.type.SqlType.INT16;
import static dev.accrue.compiler.type.SqlType.INT32;
import static dev.accrue.compiler.type.SqlType.INT64;
import static dev.accrue.compiler.type.SqlType.STRING;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.expr.Expr.Literal;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hashes, and bytes to and from text. Text is hashed as UTF-8. */
final class ByteFunctions {
  private static final long FNV_OFFSET = 0xcbf29ce484222325L;
  private static final long FNV_PRIME = 0x100000001b3L;

  private ByteFunctions() {}

  @SuppressWarnings("deprecation") // MD5 and SHA-1 make keys here and guard nothing.
  static void define(FunctionTable table) {
    digest(table, "md5", "rs pg duck: md5", Hashing.md5())
        .sql("md5({0})", REDSHIFT, POSTGRES, DUCKDB);
    digest(table, "sha1", "rs duck: sha1, func_sha1", Hashing.sha1())
        .sql("sha1({0})", REDSHIFT, DUCKDB);
    digest(table, "sha256", "duck: sha256", Hashing.sha256())
        .sql("sha2({0}, 256)", REDSHIFT)
        .sql(w -> w.fill("encode(sha256({a}), 'hex')", bytes(w.get(0))), POSTGRES)
        .sql("sha256({0})", DUCKDB)
        .spelt("pg: sha256(bytes)", s -> call("from_hex", BYTES, call("sha256", STRING, s.get(0))))
        .spelt(
            "rs: sha2(text, count)",
            s -> {
              if (s.constantNumber(1).longValue() % 256 != 0
                  || s.constantNumber(1).longValue() > 256) {
                throw s.unsupported("for other than 256 bits");
              }
              return call("sha256", STRING, s.get(0));
            });
    table
        .define("farm_fingerprint")
        .spelt("bq: farm_fingerprint(text)", INT64)
        .spelt("bq: farm_fingerprint(bytes)", INT64)
        .sql("farm_fingerprint({0})", BIGQUERY)
        .sql("farmfingerprint64({0})", REDSHIFT)
        // Accrue registers this with each DuckDB that it opens.
        .sql("accrue_farm_fingerprint(hex({0}))", DUCKDB)
        .longs(r -> Hashing.farmHashFingerprint64().hashBytes(bytes(r)).asLong());
    table
        .define("fnv_hash")
        .spelt("rs: fnv_hash(text, integer?)", ByteFunctions::bindFnv)
        .spelt("rs: fnv_hash(integer, integer?)", ByteFunctions::bindFnv)
        .sql(ByteFunctions::writeFnv)
        .jvm(call -> Kernels.longs(r -> fnv(r, call.arguments().get(0).type())));

    table
        .define("to_hex")
        .spelt("bq: to_hex(bytes)", s -> toHex(s.get(0)))
        .spelt("duck: hex, to_hex(bytes)", s -> s.bind("upper", toHex(s.get(0))))
        .sql(w -> w.pick("to_hex({0})", "to_hex({0})", "encode({0}, 'hex')", "lower(hex({0}))"))
        .values(r -> HexFormat.of().formatHex(r.bytes(0)));
    table
        .define("from_hex")
        .spelt("bq rs duck: from_hex(text)", BYTES)
        .sql("from_hex({0})")
        .sql("decode(repeat('0', length({0}) % 2) || {0}, 'hex')", POSTGRES)
        .values(
            r -> ValueText.parse(BYTES, "\\x" + "0".repeat(r.text(0).length() % 2) + r.text(0)));
    table
        .define("to_base64")
        .spelt("bq duck: to_base64(bytes)", STRING)
        .sql("to_base64({0})")
        .sql("from_varbyte({0}, 'base64')", REDSHIFT)
        .sql("replace(encode({0}, 'base64'), chr(10), '')", POSTGRES)
        .values(r -> ValueText.format(BYTES, r.bytes(0)));
    table
        .define("from_base64")
        .spelt("bq duck: from_base64(text)", BYTES)
        .sql("from_base64({0})")
        .sql("to_varbyte({0}, 'base64')", REDSHIFT)
        .sql("decode({0}, 'base64')", POSTGRES)
        .values(
            r -> {
              if (r.text(0).length() % 4 != 0) {
                throw ValueText.invalid(r.text(0), "Base64 text");
              }
              return ValueText.parse(BYTES, r.text(0));
            });
    table.spell(
        "pg: encode(bytes, option)",
        s ->
            isHex(s)
                ? toHex(s.get(0))
                : Regexes.replace(call("to_base64", STRING, s.get(0)), ".{76}", "\\0\n"));
    table.spell(
        "pg: decode(text, option)",
        s -> call(isHex(s) ? "from_hex" : "from_base64", BYTES, s.get(0)));
    table
        .define("to_utf8")
        .spelt("duck: encode(text)", BYTES)
        .sql(
            w ->
                w.pick(
                    "cast({0} as bytes)",
                    "to_varbyte({0}, 'utf8')", "convert_to({0}, 'UTF8')", "encode({0})"))
        .values(ByteFunctions::bytes);
    table
        .define("from_utf8")
        .spelt("duck: decode(bytes)", STRING)
        .sql(
            w ->
                w.pick(
                    "cast({0} as string)",
                    "from_varbyte({0}, 'utf8')", "convert_from({0}, 'UTF8')", "decode({0})"))
        .values(
            r -> {
              if (!Utf8.isWellFormed(r.bytes(0))) {
                throw new AccrueException(ErrorCode.VALUE, "the bytes are not valid UTF-8");
              }
              return new String(r.bytes(0), UTF_8);
            });
    table
        .define("octet_length")
        .spelt("octet_length(bytes)", INT64)
        .spelt("bq rs pg: octet_length(text)", INT64)
        .spelt("bq pg: length, byte_length(bytes)", INT64)
        .spelt("bq: byte_length(text)", INT64)
        .spelt("duck: strlen(text)", INT64)
        .sql(
            w ->
                w.fill(
                    w.on(DUCKDB) && w.type(0).kind() == Kind.STRING
                        ? "strlen({0})"
                        : "octet_length({0})"))
        .typed()
        .longs(r -> bytes(r).length);
  }

  /** An entry that gives lower-case hex digits. BigQuery's function of its name gives bytes. */
  private static Entry digest(
      FunctionTable table, String name, String hexSpellings, HashFunction hash) {
    Entry entry =
        table
            .define(name)
            .sql("to_hex(" + name + "({0}))", BIGQUERY)
            .values(r -> hash.hashBytes(bytes(r)).toString());
    for (String parameter : List.of("(text)", "(bytes)")) {
      entry
          .spelt(hexSpellings + parameter, STRING)
          .spelt(
              "bq: " + name + parameter,
              s -> call("from_hex", BYTES, call(name, STRING, s.get(0))));
    }
    return entry;
  }

  private static Expr toHex(Expr bytes) {
    boolean ofDigest =
        Exprs.isCall(bytes, "from_hex")
            && bytes.children().get(0) instanceof Call inner
            && inner.function().matches("md5|sha\\d+");
    return ofDigest ? bytes.children().get(0) : call("to_hex", STRING, bytes);
  }

  private static boolean isHex(Site site) {
    if (!site.constantText(1).matches("(?i)hex|base64")) {
      throw site.unsupported("with '" + site.constantText(1) + "'");
    }
    return site.constantText(1).equalsIgnoreCase("hex");
  }

  /**
   * A cast of text to bytes. PostgreSQL and DuckDB read escapes in it, so a backslash is refused.
   */
  static Expr ofText(Dialect dialect, Expr text) {
    if (dialect == BIGQUERY || dialect == REDSHIFT) {
      return bytes(text);
    }
    if (dialect == POSTGRES
        && text instanceof Literal literal
        && literal.value() instanceof String hex
        && hex.startsWith("\\x")) {
      return call("from_hex", BYTES, Literal.of(hex.substring(2)));
    }
    return when(
        compare(call("strpos", INT64, text, Literal.of("\\")), ">", 0),
        fail("a cast to bytes of text with a backslash is not supported", BYTES),
        bytes(text));
  }

  static Expr toText(Dialect dialect, Expr bytes) {
    return switch (dialect) {
      case BIGQUERY, REDSHIFT -> call("from_utf8", STRING, bytes);
      case POSTGRES -> StringFunctions.concat(Literal.of("\\x"), toHex(bytes));
      case DUCKDB ->
          throw new AccrueException(
                  ErrorCode.UNSUPPORTED, "a cast of a blob to text is not supported")
              .withHelp("use decode() or hex()");
    };
  }

  private static Expr bytes(Expr value) {
    return value.type().kind() == Kind.BYTES ? value : call("to_utf8", BYTES, value);
  }

  private static byte[] bytes(Row row) {
    return row.object(0) instanceof String text ? text.getBytes(UTF_8) : row.bytes(0);
  }

  private static Expr bindFnv(Site site) {
    return call("fnv_hash", INT64, site.get(0), cast(site.get(1, Literal.of(FNV_OFFSET)), INT64));
  }

  private static int width(SqlType integerType) {
    return integerType.equals(INT16)
        ? Short.BYTES
        : integerType.equals(INT32) ? Integer.BYTES : Long.BYTES;
  }

  private static long fnv(Row row, SqlType type) {
    byte[] bytes =
        type.isInteger()
            ? Arrays.copyOf(Longs.toByteArray(Long.reverseBytes(row.integer(0))), width(type))
            : bytes(row);
    long hash = row.integer(1);
    for (byte next : bytes) {
      hash = (hash ^ Byte.toUnsignedLong(next)) * FNV_PRIME;
    }
    return hash;
  }

  private static @Nullable String writeFnv(CallWriter w) {
    if (!w.on(DUCKDB)) {
      return w.on(REDSHIFT) ? w.fill("fnv_hash({a}, {1})", w.get(0)) : null;
    }
    String bytes =
        w.type(0).isInteger()
            ? w.fill(
                "list_transform(range({a}), lambda i: cast((cast({0} as bigint) >> (8 * i)) & 255 as hugeint))",
                width(w.type(0)))
            : w.fill(
                "list_transform(regexp_extract_all(hex({0}), '..'), lambda pair: cast(cast('0x' || pair as integer) as hugeint))");
    // The sum is kept signed: each step adds 2^63, drops what passes 64 bits, and takes 2^63 off.
    return w.fill(
        "case when {0} is not null then cast(list_reduce({a}, lambda total, byte: ((xor(total, byte) * {b} + 9223372036854775808) & 18446744073709551615) - 9223372036854775808, cast({1} as hugeint)) as bigint) end",
        bytes, FNV_PRIME);
  }
}
