package dev.accrue.compiler.type;

/** A span of time. Months and days are kept apart because their length depends on the date. */
public record Interval(int months, int days, long micros) {}
