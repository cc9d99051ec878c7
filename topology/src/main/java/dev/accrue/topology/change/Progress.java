package dev.accrue.topology.change;

/**
 * How far a reducer has come in one source partition.
 *
 * @param nextOffset all events before it are counted, and none from it on
 */
public record Progress(int sourcePartition, long nextOffset) {}
