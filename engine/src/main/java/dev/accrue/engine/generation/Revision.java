package dev.accrue.engine.generation;

import dev.accrue.warehouse.Ledger;

/** A ledger entry's value, with the revision that a change to it has to start from. */
public record Revision<T>(Ledger.Entry entry, T value) {}
