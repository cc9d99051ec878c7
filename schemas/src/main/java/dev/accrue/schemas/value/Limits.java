package dev.accrue.schemas.value;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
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

  private static final int REDSHIFT_STRING_BYTES = 65_535;
  private static final int REDSHIFT_VALUE_BYTES = 1_000_000;
  private static final int MAX_DIGITS = 1000;
  private static final long FIRST_DAY = LocalDate.of(1, 1, 1).toEpochDay();
  private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();
  private static final long FIRST_MICRO = FIRST_DAY * Micros.PER_DAY;
  private static final long LAST_MICRO = (LAST_DAY + 1) * Micros.PER_DAY - 1;

  private final Dialect target;
  private final boolean refusesNul;

  public Limits(Dialect target) {
    this.target = target;
    this.refusesNul = target == Dialect.POSTGRES || target == Dialect.REDSHIFT;
  }

  public void checkEventSize(int bytes) {
    int most = target == Dialect.REDSHIFT ? REDSHIFT_VALUE_BYTES : MAX_EVENT_BYTES;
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
    if (value.precision() > MAX_DIGITS || Math.abs((long) value.scale()) > MAX_DIGITS) {
      throw new InvalidValue("a decimal has more than " + MAX_DIGITS + " digits");
    }
    fit(value, TypeNames.storedDecimal(target, type));
    return fit(value, type);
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
    boolean plain = true;
    for (int i = offset; i < offset + length; i++) {
      plain &= bytes[i] > 0;
    }
    if (plain && length <= REDSHIFT_STRING_BYTES) {
      return;
    }
    if (!Utf8.isWellFormed(bytes, offset, length)) {
      throw new InvalidValue("the text is not valid UTF-8");
    }
    text(new String(bytes, offset, length, UTF_8), SqlType.STRING);
  }

  public String text(String text, SqlType type) {
    int bytes;
    try {
      bytes = Utf8.encodedLength(text);
    } catch (IllegalArgumentException e) {
      throw new InvalidValue("the text has half of a surrogate pair");
    }
    if (refusesNul && text.indexOf(0) >= 0) {
      throw cannotHold("text with a NUL character");
    }
    if (target == Dialect.REDSHIFT && bytes > REDSHIFT_STRING_BYTES) {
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
      if (target == Dialect.BIGQUERY && elements.isNull(i)) {
        throw cannotHold("NULL in an array");
      }
      array.add(elements.get(i));
    }
    return array;
  }

  /** Whether whole values of this type need {@link #checkNested}. */
  boolean checksWhole(SqlType type) {
    return target == Dialect.REDSHIFT && type.isNested();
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
