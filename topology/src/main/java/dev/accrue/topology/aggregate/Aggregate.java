package dev.accrue.topology.aggregate;

import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.type.Vector;
import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;

/** An accumulator's running state. One object serves every group in turn. */
public interface Aggregate {
  static Aggregate of(Accumulator accumulator) {
    return switch (accumulator.kind()) {
      case COUNT -> new Count();
      case SUM ->
          switch (Vector.Storage.of(accumulator.arguments().get(0))) {
            case LONG -> new IntegerSum();
            case DOUBLE -> new FloatSum();
            case OBJECT -> new ObjectSum(accumulator.arguments().get(0));
          };
      case MIN, MIN_BY -> new Extreme(accumulator.arguments(), -1);
      case MAX, MAX_BY -> new Extreme(accumulator.arguments(), 1);
      case SQUARED_DEVIATIONS -> new SquaredDeviations();
      case APPROX_DISTINCT -> new DistinctSketch(accumulator.arguments().get(0));
      case PICK -> new Pick(accumulator);
    };
  }

  /** One for rows that can be taken back: it is {@link Invertible}, or a {@link Pick}. */
  static Aggregate ofChanging(Accumulator accumulator) {
    return switch (accumulator.kind()) {
      // The compiler feeds an approximate count each value once.
      case COUNT, APPROX_DISTINCT -> new Count();
      case SUM ->
          switch (Vector.Storage.of(accumulator.arguments().get(0))) {
            case LONG -> new CountedSum(new IntegerSum());
            case DOUBLE -> new ExactMoments(false);
            case OBJECT -> new CountedSum(new ObjectSum(accumulator.arguments().get(0)));
          };
      case SQUARED_DEVIATIONS -> new ExactMoments(true);
      case MIN, MAX, MIN_BY, MAX_BY, PICK -> new Pick(accumulator);
    };
  }

  /** Forgets all events. */
  void reset();

  /** Adds an event whose last argument isn't NULL, or for a pick any. */
  void add(Vector[] arguments, int row);

  /** Adds what the warehouse computed over many events, where the last column isn't NULL. */
  default void load(Vector[] partial, int row) {
    add(partial, row);
  }

  /** Adds a state that {@link #write} wrote, and reads just that far. */
  void merge(Slice state);

  void write(Sink state);

  /**
   * Appends the result to a vector of the accumulator's result type.
   *
   * @throws ArithmeticException if that type can't hold it; nothing is appended then
   */
  void finish(Vector results);

  /** The same for all of the accumulator's results, whose vectors start at {@code first}. */
  default void finish(Vector[] columns, int first) {
    finish(columns[first]);
  }
}
