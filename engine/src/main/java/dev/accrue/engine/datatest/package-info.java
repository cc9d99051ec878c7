/**
 * dbt's data tests, for a command and for the stream. The stream runs a test again once a table
 * that it reads has changed, and where each row passes or fails by itself it looks at the changed
 * rows first. Start with {@link dev.accrue.engine.datatest.FreshTests}.
 */
@NullMarked
package dev.accrue.engine.datatest;

import org.jspecify.annotations.NullMarked;
