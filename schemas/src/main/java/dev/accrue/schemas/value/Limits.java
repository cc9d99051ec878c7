package dev.accrue.schemas.value;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.google.common.base.Utf8;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a column can hold on the target warehouse. A value that got past these checks must never
 * fail a load, for that would stop every event behind it. Each throws {@link InvalidValue}.
 */
public final class Limits {
  public static final int MAX_EVENT_BYTES = 4 << 20;
  public static final int MAX_DEPTH = 100;

  /** The elements, entries and nested fields of one event. */
  public static final int MAX_NESTED_VALUES = 250_000;

  /** The events in one record. */
  public static final int MAX_EVENTS = 10_000;

  /** The column for decimals that each have their own scale: one that every warehouse has. */
  public static final SqlType ANY_DECIMAL = SqlType.decimal(38, 9);

  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxNestingDepth(2 * MAX_DEPTH).build())
          .build();
  private static final int REDSHIFT_STRING_BYTES = 65_535;
  private static final int REDSHIFT_VALUE_BYTES = 1_000_000;
  private static final int MAX_DIGITS = 1000;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long FIRST_MICRO = FIRST_DAY * Micros.PER_DAY;
  private static final long LAST_MICRO = (LAST_DAY + 1) * Micros.PER_DAY - 1;

  private final Dialect target;
  private final boolean refusesNul;
  private final boolean jsonb;

  /** With {@code jsonb}, JSON is held as PostgreSQL holds it, whatever the target. */
  public Limits(Dialect target, boolean jsonb) {
    this.jsonb = jsonb || target == Dialect.POSTGRES;
    this.target = target;
    this.refusesNul = !target.has(Capability.NUL_IN_TEXT);
  }

  public void checkEventSize(int bytes) {
    int most = target.has(Capability.SHORT_VALUES) ? REDSHIFT_VALUE_BYTES : MAX_EVENT_BYTES;
    if (bytes > most) {
      throw new InvalidValue("the event has " + bytes + " bytes; the limit is " + most);
    }
  }

  public static InvalidValue tooDeep() {
    return new InvalidValue("values are nested more than " + MAX_DEPTH + " deep");
  }

  public static InvalidValue tooManyValues() {
    return new InvalidValue(
        "the event has more nested values than its size allows, or than " + MAX_NESTED_VALUES);
  }

  /** The least value of a type that vectors hold as a long. */
  public static long least(SqlType type) {
    return switch (type.kind()) {
      case INT16 -> Short.MIN_VALUE;
      case INT32 -> Integer.MIN_VALUE;
      case DATE -> FIRST_DAY;
      case TIME -> 0;
      case DATETIME, TIMESTAMP -> FIRST_MICRO;
      default -> Long.MIN_VALUE;
    };
  }

  public static long greatest(SqlType type) {
    return switch (type.kind()) {
      case INT16 -> Short.MAX_VALUE;
      case INT32 -> Integer.MAX_VALUE;
      case DATE -> LAST_DAY;
      case TIME -> Micros.PER_DAY - 1;
      case DATETIME, TIMESTAMP -> LAST_MICRO;
      default -> Long.MAX_VALUE;
    };
  }

  public static InvalidValue outOfRange(Object value, SqlType type) {
    return new InvalidValue(
        value + " is out of range for " + type + (type.hasDate() ? " (years 1 to 9999)" : ""));
  }

  /** The value at the column's scale, if no digit is lost there or in the warehouse. */
  public BigDecimal decimal(BigDecimal value, SqlType type) {
    checkDigits(value);
    fit(value, TypeNames.storedDecimal(target, type));
    return fit(value, type);
  }

  /**
   * As {@link #decimal}, for a number that may have been a float, whose excess digits are noise.
   */
  public BigDecimal rounded(BigDecimal value, SqlType type) {
    checkDigits(value);
    SqlType held = type.precision() > 0 ? type : TypeNames.storedDecimal(target, type);
    // A type without decimal places is an integer, such as hugeint.
    boolean rounds = held.scale() > 0 && value.scale() > held.scale();
    return decimal(rounds ? value.setScale(held.scale(), RoundingMode.HALF_UP) : value, type);
  }

  private static void checkDigits(BigDecimal value) {
    if (value.precision() > MAX_DIGITS || Math.abs((long) value.scale()) > MAX_DIGITS) {
      throw new InvalidValue("a decimal has more than " + MAX_DIGITS + " digits");
    }
  }

  private static BigDecimal fit(BigDecimal value, SqlType type) {
    if (type.precision() == 0) {
      return value.scale() < 0 ? value.setScale(0, RoundingMode.UNNECESSARY) : value;
    }
    BigDecimal scaled = value.setScale(type.scale(), RoundingMode.DOWN);
    if (scaled.compareTo(value) != 0) {
      throw new InvalidValue(value + " has more decimal places than " + type + " holds");
    }
    if (scaled.precision() > type.precision()) {
      throw outOfRange(value, type);
    }
    return scaled;
  }

  /** Checks text that is still UTF-8 bytes, for a column of unlimited length. */
  public void checkText(byte[] bytes, int offset, int length) {
    if (!isPlain(bytes, offset, length)) {
      text(bytes, offset, length);
    }
  }

  /** The text of UTF-8 bytes, for a column of unlimited length. */
  public String text(byte[] bytes, int offset, int length) {
    if (isPlain(bytes, offset, length)) {
      return new String(bytes, offset, length, ISO_8859_1);
    }
    String text = BrokenText.decode(bytes, offset, length);
    if (text == null) {
      throw new InvalidValue("the text is not valid UTF-8");
    }
    return text(text, SqlType.STRING);
  }

  private static boolean isPlain(byte[] bytes, int offset, int length) {
    boolean plain = length <= REDSHIFT_STRING_BYTES;
    for (int i = offset; i < offset + length; i++) {
      plain &= bytes[i] > 0;
    }
    return plain;
  }

  /** The value at the parser's current token, as a column of JSON or of text holds it. */
  public String json(JsonParser parser, SqlType type) throws IOException {
    JsonText copier = new JsonText(this, jsonb && type.kind() == SqlType.Kind.JSON);
    return text(copier.copy(parser, new StringBuilder()).toString(), type);
  }

  /** A JSON document, as a column of JSON holds it. */
  public String json(String document) {
    try (JsonParser parser = JSON.createParser(document)) {
      String held = parser.nextToken() == null ? null : json(parser, SqlType.JSON);
      if (held != null && parser.nextToken() == null) {
        return held;
      }
    } catch (StreamConstraintsException e) {
      throw tooDeep();
    } catch (IOException e) {
      // Refused below.
    }
    throw new InvalidValue("the text is not a JSON document");
  }

  /** The text, with U+FFFD for each character that the warehouse can't store. */
  public String text(String text, SqlType type) {
    int bytes;
    try {
      bytes = Utf8.encodedLength(text);
    } catch (IllegalArgumentException e) {
      return text(BrokenText.withoutHalves(text), type);
    }
    if (refusesNul && text.indexOf(0) >= 0) {
      return text(text.replace('\0', BrokenText.REPLACEMENT), type);
    }
    if (target.has(Capability.SHORT_VALUES) && bytes > REDSHIFT_STRING_BYTES) {
      throw cannotHold("text of more than " + REDSHIFT_STRING_BYTES + " bytes");
    }
    int most = type.precision();
    if (most > 0 && text.length() > most && text.codePointCount(0, text.length()) > most) {
      throw new InvalidValue("the text is longer than " + most + " characters");
    }
    return text;
  }

  /** The array that these elements make. */
  public List<@Nullable Object> array(Vector elements) {
    List<@Nullable Object> array = new ArrayList<>(elements.size());
    for (int i = 0; i < elements.size(); i++) {
      if (!target.has(Capability.NULL_IN_ARRAYS) && elements.isNull(i)) {
        throw cannotHold("NULL in an array");
      }
      array.add(elements.get(i));
    }
    return array;
  }

  /** Whether whole values of this type need {@link #checkNested}. */
  boolean checksWhole(SqlType type) {
    return target.has(Capability.SHORT_VALUES) && type.isNested();
  }

  void checkNested(Object value, SqlType type) {
    if (Utf8.encodedLength(ValueText.format(type, value)) > REDSHIFT_VALUE_BYTES) {
      throw cannotHold("a nested value of more than " + REDSHIFT_VALUE_BYTES + " bytes");
    }
  }

  private InvalidValue cannotHold(String what) {
    return new InvalidValue(target.adapterType() + " can't hold " + what);
  }
}
