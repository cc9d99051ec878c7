package dev.accrue.schemas.value;

import com.google.common.primitives.Longs;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.SqlType.Kind;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the text of a field, a header, a key or a file's cell as a column's type. */
public final class Scalars {
  private static final Pattern COUNT =
      Pattern.compile("-?\\d{1,25}(?:\\.\\d{1,25})?(?:[eE][-+]?\\d{1,2})?");

  private final Limits limits;

  public Scalars(Limits limits) {
    this.limits = limits;
  }

  /**
   * As {@link ValueText#parse}, but a decimal's excess digits are rounded, as each warehouse's cast
   * does, and more spellings of a time are read.
   *
   * @throws AccrueException if the text spells no value of the type
   */
  public static Object parse(SqlType type, String text) {
    if (type.kind() == Kind.DECIMAL && type.scale() > 0) {
      BigDecimal exact = (BigDecimal) parseAs(SqlType.decimal(0, 0), text, type, text);
      return ValueText.parse(
          type, exact.setScale(type.scale(), RoundingMode.HALF_UP).toPlainString());
    }
    return isTemporal(type)
        ? parseAs(type, Moments.respell(text), type, text)
        : ValueText.parse(type, text);
  }

  /** An error is about the text and the type that the user knows. */
  private static Object parseAs(SqlType type, String text, SqlType wanted, String original) {
    try {
      return ValueText.parse(type, text);
    } catch (AccrueException e) {
      return ValueText.parse(wanted, original);
    }
  }

  /** As fast as a check can be that runs for every text. */
  public static boolean isUuid(SqlType type) {
    return type.scale() == SqlType.UUID.scale() && type.kind() == Kind.STRING;
  }

  public static boolean isTemporal(SqlType type) {
    return type.hasDate() || type.kind() == Kind.TIME;
  }

  /**
   * Adds the value that the text spells; outside text and bytes, none spells NULL.
   *
   * @throws InvalidValue if there is no such value, or the warehouse couldn't hold it
   */
  public void add(String text, @Nullable EpochUnit unit, Vector out) {
    SqlType type = out.type();
    if (type.kind() == Kind.STRING && !isUuid(type)) {
      out.addObject(limits.text(text, type));
    } else if (text.isBlank() && type.kind() != Kind.BYTES) {
      out.addNull();
    } else if (isTemporal(type) && isCount(text, unit)) {
      out.addLong(Moments.ofCount(new BigDecimal(text), unit, type));
    } else {
      out.add(value(type, text));
    }
  }

  /**
   * Whether a number is like 20240301 or 20240301100000, which as counts are in no unit this
   * century.
   */
  public static boolean isCompactDate(long number) {
    return (number >= 10_000_000 && number < 100_000_000)
        || (number >= 10_000_000_000_000L && number < 100_000_000_000_000L);
  }

  private static boolean isCount(String text, @Nullable EpochUnit unit) {
    Long whole = unit == null ? Longs.tryParse(text) : null;
    return COUNT.matcher(text).matches() && (whole == null || !isCompactDate(whole));
  }

  /** The value that the text spells, or {@link InvalidValue}. */
  public Object value(SqlType type, String text) {
    try {
      return switch (type.kind()) {
        case STRING, OTHER -> isUuid(type) ? parse(type, text) : limits.text(text, type);
        case DECIMAL -> limits.rounded((BigDecimal) parse(type, text), type);
        case JSON -> limits.json((String) parse(type, text));
        default -> parse(type, text);
      };
    } catch (AccrueException e) {
      throw new InvalidValue(e.diagnostic().reason());
    }
  }
}
