/**
 * Writes a plan as SQL that means the same on any target. Start with {@link
 * dev.accrue.compiler.write.SqlWriter}.
 */
@NullMarked
package dev.accrue.compiler.write;

import org.jspecify.annotations.NullMarked;
