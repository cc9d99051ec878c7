package dev.accrue.topology.backfill;

import java.util.List;

/**
 * The query for a family's partial aggregates, and the order in which its rows are needed.
 *
 * @param together rows that are equal in these columns must come in one run
 * @param order what they must be sorted by within a run
 */
public record StateSelect(String sql, List<String> together, List<String> order) {}
