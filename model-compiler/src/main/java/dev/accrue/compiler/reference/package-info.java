/**
 * The SQL that a table is checked against: models' own text where the target can run it, and the
 * same with ties broken each way. Start with {@link dev.accrue.compiler.reference.ReferenceSql}.
 */
@NullMarked
package dev.accrue.compiler.reference;

import org.jspecify.annotations.NullMarked;
