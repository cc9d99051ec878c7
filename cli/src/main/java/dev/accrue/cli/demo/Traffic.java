package dev.accrue.cli.demo;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Micros;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.compiler.yaml.Mapping;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;

/** Makes up events by the rules of a {@link DemoFile}. */
public final class Traffic {
  private final List<Column> columns;
  private final RandomGenerator random;
  private final InstantSource clock;
  private final List<Consumer<Vector>> rules;

  public Traffic(List<Column> columns, Mapping rules, RandomGenerator random, InstantSource clock) {
    this.columns = columns;
    this.random = random;
    this.clock = clock;
    rules.allowOnly(columns.stream().map(Column::name).toList());
    this.rules =
        columns.stream().map(column -> rule(column, rules.mapping(column.name()))).toList();
  }

  public Batch next(int size) {
    List<Vector> vectors = Batch.vectorsFor(columns, size);
    for (int column = 0; column < columns.size(); column++) {
      for (int row = 0; row < size; row++) {
        rules.get(column).accept(vectors.get(column));
      }
    }
    return new Batch(columns, vectors, size);
  }

  private Consumer<Vector> rule(Column column, Mapping rule) {
    SqlType type = column.type();
    if (!rule.list("one_of").isEmpty()) {
      List<Object> values =
          rule.texts("one_of").stream().map(text -> ValueText.parse(type, text)).toList();
      return vector -> vector.add(values.get(random.nextInt(values.size())));
    }
    if (rule.containsKey("between") && type.isNumeric()) {
      return between(type, rule);
    }
    boolean isText = type.kind() == SqlType.Kind.STRING;
    if (rule.flag("unique", false) && (isText || type.kind() == SqlType.Kind.INT64)) {
      // From the clock, so that a later run goes on above this one.
      AtomicLong last = new AtomicLong(Micros.of(clock.instant()));
      long repeats = rule.number("repeat_percent", 0);
      return vector -> {
        long id = last.addAndGet(random.nextInt(100) < repeats ? 0 : 1);
        vector.add(isText ? Long.toString(id) : (Object) id);
      };
    }
    if (type.kind() == SqlType.Kind.TIMESTAMP || type.kind() == SqlType.Kind.DATETIME) {
      long percent = rule.number("late_percent", 0);
      long latest = TimeUnit.DAYS.toMicros(Math.max(1, rule.number("late_days", 1)));
      return vector ->
          vector.addLong(
              Micros.of(clock.instant())
                  - (random.nextInt(100) < percent ? random.nextLong(latest) : 0));
    }
    throw new AccrueException(
        ErrorCode.PROJECT,
        rule.location(),
        "'" + column.name() + "' needs a rule that gives values of type " + type);
  }

  private Consumer<Vector> between(SqlType type, Mapping rule) {
    if (!(rule.list("between").size() == 2
        && rule.list("between").get(0) instanceof Number from
        && rule.list("between").get(1) instanceof Number to)) {
      throw rule.wrong("between", "two numbers");
    }
    double width = to.doubleValue() - from.doubleValue() + (type.isInteger() ? 1 : 0);
    boolean skewed = rule.flag("skewed", false);
    return vector -> {
      double share = random.nextDouble();
      // Uniform in the logarithm, which is close to Zipf's law.
      double value = from.doubleValue() + (skewed ? Math.pow(width + 1, share) - 1 : width * share);
      if (type.kind() == SqlType.Kind.DECIMAL) {
        vector.add(BigDecimal.valueOf(value).setScale(type.scale(), RoundingMode.FLOOR));
      } else {
        vector.add(type.isInteger() ? Math.floor(value) : Math.round(value * 100) / 100.0);
      }
    };
  }
}
