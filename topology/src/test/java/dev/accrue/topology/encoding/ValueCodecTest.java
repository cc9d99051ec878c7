package dev.accrue.topology.encoding;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ValueCodecTest {
  private static final SqlType PAIR =
      SqlType.struct(List.of(new Column("a", SqlType.DATE), new Column("b", SqlType.STRING)));

  static Stream<Arguments> values() {
    return Stream.of(
        arguments(SqlType.INT64, null, "0000"),
        arguments(SqlType.INT64, Long.MIN_VALUE, "0001"),
        arguments(SqlType.INT64, Long.MAX_VALUE, "ffffffffffffffffff01"),
        arguments(SqlType.INT32, -1L, "02"),
        arguments(SqlType.BOOLEAN, true, "03"),
        arguments(SqlType.TIMESTAMP, Instant.parse("1970-01-01T00:00:00.000064Z"), "8101"),
        arguments(SqlType.FLOAT64, 1.0, "01000000000000f03f"),
        arguments(SqlType.STRING, null, "00"),
        arguments(SqlType.STRING, "", "01"),
        arguments(SqlType.STRING, "é", "03c3a9"),
        arguments(SqlType.BYTES, new byte[] {0, -1}, "0300ff"),
        arguments(SqlType.decimal(9, 2), new BigDecimal("-0.03"), "010805"),
        arguments(
            SqlType.decimal(38, 0),
            new BigDecimal("18446744073709551616"),
            "010209010000000000000000"),
        arguments(SqlType.INTERVAL, new Interval(1, 2, 3), "01020406"),
        arguments(SqlType.array(SqlType.INT64), Arrays.asList(1L, null), "0102030000"),
        arguments(SqlType.map(SqlType.STRING, SqlType.INT64), Map.of("a", 0L), "0102026101"),
        arguments(PAIR, List.of(LocalDate.ofEpochDay(2), "b"), "0102050262"));
  }

  @ParameterizedTest
  @MethodSource("values")
  void eachValueKeepsItsStoredBytes(SqlType type, Object value, String hex) {
    assertThat(key(type, value)).isEqualTo(hex);

    Slice bytes = Slice.of(HexFormat.of().parseHex(hex));
    Vector read = new Vector(type, 1);
    ValueCodec.forKeys(type).read(bytes, read);
    assertThat(read.get(0)).isEqualTo(value);
    assertThat(bytes.isEmpty()).isTrue();
  }

  @Test
  void valuesThatSqlGroupsTogetherAreOneKey() {
    SqlType unlimited = SqlType.decimal(0, 0);
    assertThat(key(SqlType.FLOAT64, -0.0)).isEqualTo(key(SqlType.FLOAT64, 0.0));
    assertThat(key(SqlType.FLOAT64, Double.longBitsToDouble(-1)))
        .isEqualTo(key(SqlType.FLOAT64, Double.NaN));
    assertThat(key(unlimited, new BigDecimal("1E+2")))
        .isEqualTo(key(unlimited, new BigDecimal("100.00")));
    assertThat(key(SqlType.INTERVAL, new Interval(0, 1, 0)))
        .isEqualTo(key(SqlType.INTERVAL, new Interval(0, 0, 86_400_000_000L)));
  }

  @Test
  void nestedValuesCompareFieldByFieldWithNullLast() {
    LocalDate day = LocalDate.ofEpochDay(1);
    assertThat(ValueOrder.compare(PAIR, List.of(day, "b"), List.of(day.plusDays(1), "a")))
        .isNegative();
    assertThat(ValueOrder.compare(PAIR, Arrays.asList(day, null), List.of(day, "a"))).isPositive();
  }

  @Test
  void aKeyKeepsItsHash() {
    byte[] key = "a key of 17 bytes".getBytes(StandardCharsets.UTF_8);
    assertThat(Slice.of(key).hash()).isEqualTo(0xC37BF5990C6AC5B8L);
    assertThat(Slice.of(Arrays.copyOf(key, 40), 0, key.length).hash())
        .isEqualTo(0xC37BF5990C6AC5B8L);
  }

  private static String key(SqlType type, Object value) {
    Vector vector = new Vector(type, 1);
    vector.add(value);
    Sink sink = new Sink();
    ValueCodec.forKeys(type).write(vector, 0, sink);
    return HexFormat.of().formatHex(sink.take());
  }
}
