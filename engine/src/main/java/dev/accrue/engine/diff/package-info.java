/**
 * Shows what a change to a project does to production's tables, and writes only to the developer's
 * schemas. Both versions of a changed model are built from the same fixed inputs, so events that
 * arrive meanwhile are no difference. Start with {@link dev.accrue.engine.diff.Diff}.
 */
@NullMarked
package dev.accrue.engine.diff;

import org.jspecify.annotations.NullMarked;
