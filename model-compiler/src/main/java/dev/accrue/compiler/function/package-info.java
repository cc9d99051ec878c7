/**
 * The function table, and types and values as each dialect writes them. Binding turns a dialect's
 * spelling into calls that carry that dialect's meaning, so every target and the JVM compute the
 * same. Start with {@link dev.accrue.compiler.function.Functions}.
 */
@NullMarked
package dev.accrue.compiler.function;

import org.jspecify.annotations.NullMarked;
