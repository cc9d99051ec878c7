package dev.accrue.compiler.function;

import static dev.accrue.compiler.type.Dialect.POSTGRES;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Splitter;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.expr.Expr.ColumnRef;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.IntStream;

/** Columns of values of one type, with NULLs. Extreme values stand only in the later rows. */
enum Sample {
  FLAG("boolean", "true;false", ""),
  SMALL("smallint", "0;1;-3;7", "32767;-32767"),
  INT("integer", "0;1;-1;2;-7;25;1000", "2147483647;-2147483647"),
  BIG(
      "bigint",
      "0;1;-2;15;1700000000;86400",
      "9223372036854775807;-9223372036854775807;9007199254740993"),
  SERIAL(
      "integer",
      IntStream.range(1, Sample.ORDINARY_ROWS).mapToObj(String::valueOf).collect(joining(";")),
      ""),
  COUNT("integer", "0;1;2;3;5;12;-1;-2;-9;31", ""),
  MONEY("decimal(10,2)", "0;1.25;-2.5;2.5;0.05;3;-0.01;1234.56", "99999999.99;-99999999.99"),
  FINE(
      "decimal(38,9)", "0;1;-1.5;0.000000001;0.333333333;12345.678901235", "99999999999.999999999"),
  FREE("numeric", "0;1.5;-2.25;3;1000000.125;0.0004", "123456789012.123456"),
  SINGLE("real", "0;1.5;-2.5;0.25;3", "NaN;1e30"),
  DOUBLE(
      "double precision",
      "0;0.5;1;-1;2.5;-3.5;1.005;0.1;123456.789;100",
      "NaN;Infinity;-Infinity;1e300;1e-7;1234567890123456;0.30000000000000004;0.49999999999999994"),
  TEXT(
      "text",
      ";a;abc; Hello wORLD ;a,b,,c;it's 50%_x;a\\b;Éé 😀ж;\uff5e;ab12 cd345;a ;line\nbreak;6162",
      ""),
  CHARS("text", ";a;,;b ;😀;xy;l", ""),
  PATTERN("text", "%;a%;%c;%b%;a_c;%\\%%;_;;A%;a\\\\b;%l%r%;%_ _%", ""),
  ZONE("text", "America/Chicago;Asia/Kolkata;UTC;Australia/Lord_Howe", ""),
  READABLE(
      "text",
      "12; -7 ;1.5;2.5;1e2;abc;;true;F;yes;NaN;-inf;99999999999;9223372036854775808;2024-03-01;2024-2-29;2023-02-29;2024/03/01;2024-03-01 10:20:30;2024-03-01T23:20:30.125Z;2024-03-01 23:20:30-05:00;2024-03-01 10:20;10:20:30;01 Mar 2024;03/01/24 02:05 PM",
      ""),
  ODD_TEXT(
      "text",
      "straße;İstanbul;ΟΔΟΣ ΣΑΣ;0x123;-0X1f;0xg;0x8000000000000000;+7; 12 ; 2024-01-01;2024-01-01 ;2024-03-01T10:00:00.123456789Z;2024-03-01 10:00:00.1234567;"
          + "2014-09-27 12:30:00.45-8:00;2014-09-27 12:30:00-8;2014-09-27 12:30:00+0530;2014-09-27t12:30:00z;2014-09-27 12:30:00 UTC;"
          + "2014-09-27 12:30:00 America/Los_Angeles;2014-09-27 12:30:00+15;2014-9-7 1:2:3;10:20:30.1234567; 10:20:30",
      ""),
  ODD_DOUBLE(
      "double precision",
      "2.675;1.45;-2.675;0.125;1.005;0.29;1.15;8.345;1e308;-1e308;1e-10;0.5",
      ""),
  ODD_JSON("jsonb", "{\"a\":1.50};{\"a\":2.0};{\"a\":\"1.50\"};{\"a\":100};{\"a\":[1]}", ""),
  BINARY("bytea", "\\x;\\x00ff;\\x616263;\\xc3a9", ""),
  DAY(
      "date",
      "2024-02-29;2024-01-31;2023-01-01;2021-01-03;2024-12-30;1969-12-31;2024-04-30;2024-03-10",
      "1583-01-01;9000-12-31"),
  CLOCK("time", "00:00:00;23:59:59.999999;12:30:45.5", ""),
  LOCAL(
      "timestamp",
      "2024-02-29T23:59:59.999999;2023-01-01T00:00:00;1969-12-31T23:59:58.5;2024-03-10T02:30:00;2024-11-03T01:30:00;2024-01-31T12:00:05.12",
      "2999-12-31T01:02:03.000007"),
  INSTANT(
      "timestamptz",
      "2024-04-01T02:00:00Z;2024-11-03T06:30:00Z;2024-11-03T07:30:00.25Z;1969-12-31T23:59:59.999999Z;2023-01-01T00:00:00Z",
      ""),
  SPAN("interval", "1 day;1 month;-90 minutes;14 months 3 days 04:05:06.5;0 seconds", ""),
  DOCUMENT(
      "text",
      "{\"a\":1,\"b\":{\"c\":\"x\\\"y\"}};{\"a\":null};{\"a\":\"é\",\"b\":{\"c\":true}};{\"a\":1.50,\"b\":\"2.50\"};[7,\"z\"];[];{};{\"a\":[3]}",
      "not json"),
  PARSED("jsonb", "{\"a\":1,\"b\":{\"c\":\"x\"}};{\"a\":null};{\"a\":\"12\"};[true];\"5\";7", ""),
  NUMBERS("bigint[]", "[];[1];[2,null,15];[0,1,2]", ""),
  WORDS("text[]", "[];[\"a\"];[\"\",null,\"abc\",\"b\"]", ""),
  RECORD(
      "struct<a bigint, b struct<c text>, d timestamptz, e text[]>",
      "{\"a\":1,\"b\":{\"c\":\"x\"},\"d\":\"2024-01-01T10:00:00Z\",\"e\":[\"y\"]};{}",
      ""),
  LOOKUP("map<text, bigint>", "{};{\"a\":1,\"abc\":null};{\"\":2}", "");

  /** How many columns each sample has, so that every argument of a call varies on its own. */
  static final int COPIES = 3;

  static final int ORDINARY_ROWS = 60;
  static final int ROWS = 130;
  static final Batch BATCH = batch();

  private final String typeName;
  private final String ordinary;
  private final String extreme;

  Sample(String typeName, String ordinary, String extreme) {
    this.typeName = typeName;
    this.ordinary = ordinary;
    this.extreme = extreme;
  }

  SqlType type() {
    return TypeNames.parse(POSTGRES, typeName);
  }

  private String columnName(int copy) {
    return name().toLowerCase(Locale.ROOT) + "_" + copy % COPIES;
  }

  Expr column(int copy) {
    return new ColumnRef(BATCH.columns().indexOf(new Column(columnName(copy), type())), type());
  }

  private static Batch batch() {
    Random random = new Random(1);
    Batch batch = new Batch(List.of(), List.of(), ROWS);
    for (Sample sample : values()) {
      for (int copy = 0; copy < COPIES; copy++) {
        Vector vector = new Vector(sample.type(), ROWS);
        sample.fill(vector, sample.ordinary, ORDINARY_ROWS, random);
        sample.fill(
            vector,
            sample.ordinary + (sample.extreme.isEmpty() ? "" : ";" + sample.extreme),
            ROWS - ORDINARY_ROWS,
            random);
        batch = batch.with(sample.columnName(copy), vector);
      }
    }
    return batch;
  }

  private void fill(Vector vector, String texts, int rows, Random random) {
    List<Object> choices =
        new ArrayList<>(
            Splitter.on(';')
                .splitToStream(texts)
                .map(text -> ValueText.parse(type(), text))
                .toList());
    choices.add(null);
    List<Object> values = new ArrayList<>();
    IntStream.range(0, rows).forEach(row -> values.add(choices.get(row % choices.size())));
    Collections.shuffle(values, random);
    values.forEach(vector::add);
  }
}
