package dev.accrue.schemas.value;

import dev.accrue.compiler.source.EpochUnit;
import dev.accrue.compiler.type.SqlType;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What Kafka Connect or Debezium means by a schema's name, in any format.
 *
 * @param unit that of the count which stands for a date or time; null if the value is no count
 */
public record ConnectType(SqlType type, @Nullable EpochUnit unit) {
  /** Its schema's parameters give the scale, and perhaps the precision. */
  public static final String DECIMAL = "org.apache.kafka.connect.data.Decimal";

  /** A struct of {@code scale} and {@code value}. */
  public static final String VARIABLE_DECIMAL = "io.debezium.data.VariableScaleDecimal";

  private static final String CONNECT = "org.apache.kafka.connect.data.";
  private static final String DEBEZIUM = "io.debezium.time.";
  private static final Map<String, ConnectType> BY_NAME =
      Map.ofEntries(
          named(CONNECT + "Date", SqlType.DATE, EpochUnit.DAYS),
          named(CONNECT + "Time", SqlType.TIME, EpochUnit.MILLISECONDS),
          named(CONNECT + "Timestamp", SqlType.TIMESTAMP, EpochUnit.MILLISECONDS),
          named(DEBEZIUM + "Date", SqlType.DATE, EpochUnit.DAYS),
          named(DEBEZIUM + "Time", SqlType.TIME, EpochUnit.MILLISECONDS),
          named(DEBEZIUM + "MicroTime", SqlType.TIME, EpochUnit.MICROSECONDS),
          named(DEBEZIUM + "NanoTime", SqlType.TIME, EpochUnit.NANOSECONDS),
          named(DEBEZIUM + "Timestamp", SqlType.DATETIME, EpochUnit.MILLISECONDS),
          named(DEBEZIUM + "MicroTimestamp", SqlType.DATETIME, EpochUnit.MICROSECONDS),
          named(DEBEZIUM + "NanoTimestamp", SqlType.DATETIME, EpochUnit.NANOSECONDS),
          named(DEBEZIUM + "ZonedTimestamp", SqlType.TIMESTAMP, null),
          named(DEBEZIUM + "IsoDate", SqlType.DATE, null),
          named(DEBEZIUM + "IsoTime", SqlType.TIME, null),
          named(DEBEZIUM + "IsoTimestamp", SqlType.DATETIME, null),
          named("io.debezium.data.Json", SqlType.JSON, null),
          named(DECIMAL, Limits.ANY_DECIMAL, null),
          named(VARIABLE_DECIMAL, Limits.ANY_DECIMAL, null));

  private static Map.Entry<String, ConnectType> named(
      String name, SqlType type, @Nullable EpochUnit unit) {
    return Map.entry(name, new ConnectType(type, unit));
  }

  /** Null for a name that adds nothing to the plain type. */
  public static @Nullable ConnectType of(@Nullable String name) {
    return name == null ? null : BY_NAME.get(name);
  }
}
