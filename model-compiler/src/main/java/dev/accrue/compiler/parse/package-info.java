/**
 * SQL text to a syntax tree, by recursive descent. Names, literals and the precedence of operators
 * follow the dialect, and every token is either part of the tree or the place of an error. Start
 * with {@link dev.accrue.compiler.parse.SqlParser}.
 */
@NullMarked
package dev.accrue.compiler.parse;

import org.jspecify.annotations.NullMarked;
