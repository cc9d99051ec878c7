/**
 * The types, names and column batches that every module shares. Start with {@link
 * dev.accrue.compiler.type.SqlType}.
 */
@NullMarked
package dev.accrue.compiler.type;

import org.jspecify.annotations.NullMarked;
