package dev.accrue.engine.generation;

import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Writer;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** One ledger entry, read and changed as a value of its type. */
public final class TypedEntry<T> {
  private final Ledger ledger;
  private final String name;
  private final Class<T> type;

  public TypedEntry(Ledger ledger, String name, Class<T> type) {
    this.ledger = ledger;
    this.name = name;
    this.type = type;
  }

  public Optional<Revision<T>> read() {
    return ledger.read(name).map(this::decode);
  }

  public Optional<T> value() {
    return read().map(Revision::value);
  }

  public Revision<T> require() {
    return read().orElseThrow(() -> new OvertakenException(name));
  }

  /** Creates the entry unless it exists, and returns it as it then stands. */
  public Revision<T> create(T value) {
    return decode(ledger.create(name, StoredJson.write(value)));
  }

  public Revision<T> move(Revision<T> from, T value) {
    return moved(ledger.move(from.entry(), StoredJson.write(value)), value);
  }

  /** Changes the entry even to an equal value, so that whoever held it before can't commit. */
  public Revision<T> seize(UnaryOperator<T> change) {
    Revision<T> found = require();
    return move(found, change.apply(found.value()));
  }

  /** Applies {@code change} to the latest value, however often others get there first. */
  public Revision<T> update(UnaryOperator<T> change) {
    while (true) {
      Revision<T> current = require();
      T changed = change.apply(current.value());
      if (changed.equals(current.value())) {
        return current;
      }
      Optional<Ledger.Entry> moved = ledger.move(current.entry(), StoredJson.write(changed));
      if (moved.isPresent()) {
        return new Revision<>(moved.get(), changed);
      }
    }
  }

  /** Gives the entry a new revision, so that whoever holds an earlier one has to read it again. */
  public void touch() {
    Ledger.Entry current = require().entry();
    // If it has moved meanwhile, a holder may have moved it.
    while (ledger.move(current, current.state()).isEmpty()) {
      current = require().entry();
    }
  }

  public Writer writer(List<Destination> destinations) {
    return ledger.writer(name, destinations);
  }

  /** Applies the writer's staged rows and the statements together with the change of the entry. */
  public Writer.Committed commit(
      Writer writer, Revision<T> from, T value, List<String> statements) {
    return writer
        .commit(from.entry(), StoredJson.write(value), statements)
        .orElseThrow(() -> new OvertakenException(name));
  }

  public Revision<T> swap(List<Ledger.Swap> swaps, Revision<T> from, T value) {
    return moved(ledger.swap(swaps, from.entry(), StoredJson.write(value)), value);
  }

  public void delete() {
    ledger.delete(name);
  }

  String select() {
    return ledger.select(name);
  }

  private Revision<T> moved(Optional<Ledger.Entry> moved, T value) {
    return new Revision<>(moved.orElseThrow(() -> new OvertakenException(name)), value);
  }

  private Revision<T> decode(Ledger.Entry entry) {
    return new Revision<>(entry, StoredJson.read(entry, type));
  }
}
