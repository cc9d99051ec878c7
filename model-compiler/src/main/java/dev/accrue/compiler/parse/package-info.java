/**
 * SQL text to a syntax tree; the only package that sees JSqlParser. Start with {@link
 * dev.accrue.compiler.parse.SqlParser}.
 *
 * <p>JSqlParser reads names, literals and operators alike for all warehouses, and often wrongly
 * without saying so. It therefore never sees the user's text. A pre-pass hands it a skeleton of
 * keywords, brackets and numbered placeholders, and the readers put the real things back.
 */
@NullMarked
package dev.accrue.compiler.parse;

import org.jspecify.annotations.NullMarked;
