/**
 * Python's values as templates see them: how they print, compare and combine, and their methods.
 * What isn't reproduced exactly is refused. Start with {@link dev.accrue.compiler.python.Values}.
 */
@NullMarked
package dev.accrue.compiler.python;

import org.jspecify.annotations.NullMarked;
