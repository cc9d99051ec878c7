/**
 * dbt's unit tests: a model's SQL runs on given rows, and its result is compared with the expected
 * ones. Nothing is written to the warehouse. Start with {@link
 * dev.accrue.engine.unittest.UnitTestRun}.
 */
@NullMarked
package dev.accrue.engine.unittest;

import org.jspecify.annotations.NullMarked;
