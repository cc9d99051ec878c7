/**
 * Gives parsed SQL its meaning in one dialect: names become columns, and every expression gets its
 * type. Start with {@link dev.accrue.compiler.bind.SqlCompiler}.
 */
@NullMarked
package dev.accrue.compiler.bind;

import org.jspecify.annotations.NullMarked;
