package dev.accrue.compiler.type;

/** A column of a table, or a field of a struct. */
public record Column(String name, SqlType type) {}
