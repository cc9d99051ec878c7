package dev.accrue.warehouse;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.common.hash.Hashing;
import dev.accrue.compiler.type.TableName;
import java.util.UUID;

/** Names for the tables that Accrue keeps beside the user's. */
public final class DerivedNames {
  /** PostgreSQL's limit, the lowest of the four. It cuts a longer name short without an error. */
  public static final int MAX_BYTES = 63;

  private DerivedNames() {}

  /** The table's name and the suffix. A name too long for that gives up its end for a hash. */
  public static TableName beside(TableName table, String suffix) {
    String stem = table.name();
    String end = suffix;
    if (Utf8.encodedLength(stem + end) > MAX_BYTES) {
      end = "_" + hash(stem) + suffix;
    }
    while (Utf8.encodedLength(stem + end) > MAX_BYTES) {
      stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
    }
    return table.sibling(stem + end);
  }

  /** Twelve hex digits that stand for the text. */
  public static String hash(String text) {
    return Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 12);
  }

  /** Twelve hex digits that nobody else will pick. */
  public static String unique() {
    return hash(UUID.randomUUID().toString());
  }
}
