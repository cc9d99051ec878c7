package dev.accrue.topology.aggregate;

import dev.accrue.compiler.type.Interval;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import dev.accrue.topology.encoding.ValueCodec;
import java.math.BigDecimal;
import org.jspecify.annotations.Nullable;

/** The exact sum of decimals or of intervals. */
final class ObjectSum implements Invertible {
  private final ValueCodec codec;
  private @Nullable Object sum;

  ObjectSum(SqlType type) {
    codec = ValueCodec.of(type);
  }

  @Override
  public void reset() {
    sum = null;
  }

  @Override
  public void add(Vector[] arguments, int row) {
    plus(arguments[0].getObject(row));
  }

  @Override
  public void negate() {
    if (sum instanceof BigDecimal decimal) {
      sum = decimal.negate();
    } else if (sum instanceof Interval span) {
      sum = new Interval(-span.months(), -span.days(), -span.micros());
    }
  }

  @Override
  public void merge(Slice state) {
    Object value = codec.readRaw(state);
    if (value != null) {
      plus(value);
    }
  }

  private void plus(Object value) {
    if (sum instanceof BigDecimal decimal) {
      sum = decimal.add((BigDecimal) value);
    } else if (sum instanceof Interval span && value instanceof Interval more) {
      sum =
          new Interval(
              Math.addExact(span.months(), more.months()),
              Math.addExact(span.days(), more.days()),
              Math.addExact(span.micros(), more.micros()));
    } else {
      sum = value;
    }
  }

  @Override
  public void write(Sink state) {
    codec.writeRaw(sum, state);
  }

  @Override
  public void finish(Vector results) {
    if (sum instanceof BigDecimal decimal) {
      ExactResult.add(decimal, results);
    } else {
      results.add(sum);
    }
  }
}
