package dev.accrue.engine.generation;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonAutoDetect.Visibility;
import com.fasterxml.jackson.annotation.PropertyAccessor;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.annotation.JsonDeserialize;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.StdConverter;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import com.google.common.hash.Hashing;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Ledger;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;

/** The stored form of ledger entries: JSON with a format version, compressed when it is long. */
final class StoredJson {
  private static final int FORMAT = 2;

  /** Redshift's strings end at 65,535 bytes. */
  private static final int LONGEST_PLAIN = 60_000;

  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .visibility(PropertyAccessor.IS_GETTER, Visibility.NONE)
          .addMixIn(Expr.class, ExprForm.class)
          .build();

  private StoredJson() {}

  static String write(Object value) {
    ObjectNode tree = JSON.valueToTree(value);
    String text = tree.put("format", FORMAT).toString();
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length <= LONGEST_PLAIN) {
      return text;
    }
    var packed = new ByteArrayOutputStream();
    try (OutputStream out = new GZIPOutputStream(packed)) {
      out.write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return JSON.createObjectNode()
        .put("format", FORMAT)
        .put("gzip", packed.toByteArray())
        .toString();
  }

  static <T> T read(Ledger.Entry entry, Class<T> type) {
    try {
      JsonNode tree = JSON.readTree(entry.state());
      int format = tree.path("format").asInt();
      if (format < 1 || format > FORMAT) {
        throw new AccrueException(
                ErrorCode.STORED_FORMAT,
                "the ledger entry "
                    + entry.name()
                    + " has format "
                    + tree.path("format")
                    + ", and this release reads up to "
                    + FORMAT)
            .withHelp("upgrade Accrue");
      }
      if (tree.has("gzip")) {
        tree =
            JSON.readTree(
                new GZIPInputStream(new ByteArrayInputStream(tree.get("gzip").binaryValue())));
      }
      ((ObjectNode) tree).remove("format");
      if (format == 1) {
        FormatOne.upgrade(type, (ObjectNode) tree);
      }
      return value(tree, type);
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.STORED_FORMAT, "the ledger entry " + entry.name() + " is damaged", e);
    }
  }

  static ObjectNode tree(Object value) {
    return JSON.valueToTree(value);
  }

  static <T> T value(JsonNode tree, Class<T> type) throws IOException {
    return JSON.treeToValue(tree, type);
  }

  /** Equal for equal values, in every process. */
  static String fingerprint(Object value) {
    return Hashing.sha256()
        .hashString(JSON.valueToTree(value).toString(), UTF_8)
        .toString()
        .substring(0, 16);
  }

  /** A column if it has a position, a call if it has a function, and otherwise a literal. */
  record StoredExpr(
      SqlType type,
      @Nullable Integer column,
      @Nullable String function,
      List<Expr> arguments,
      @Nullable String text) {}

  static final class ToStored extends StdConverter<Expr, StoredExpr> {
    @Override
    public StoredExpr convert(Expr expr) {
      if (expr instanceof Expr.ColumnRef column) {
        return new StoredExpr(expr.type(), column.id(), null, List.of(), null);
      }
      if (expr instanceof Expr.Call call) {
        return new StoredExpr(expr.type(), null, call.function(), call.arguments(), null);
      }
      Object value = ((Expr.Literal) expr).value();
      return new StoredExpr(
          expr.type(),
          null,
          null,
          List.of(),
          value == null ? null : ValueText.format(expr.type(), value));
    }
  }

  static final class FromStored extends StdConverter<StoredExpr, Expr> {
    @Override
    public Expr convert(StoredExpr stored) {
      if (stored.column != null) {
        return new Expr.ColumnRef(stored.column, stored.type);
      }
      if (stored.function != null) {
        return new Expr.Call(stored.function, stored.arguments, stored.type);
      }
      return new Expr.Literal(
          stored.text == null ? null : ValueText.parse(stored.type, stored.text), stored.type);
    }
  }

  @JsonSerialize(converter = ToStored.class)
  @JsonDeserialize(converter = FromStored.class)
  private interface ExprForm {}
}
