/**
 * Turns a plan into another that gives the same rows: with its views written out ({@link
 * dev.accrue.compiler.rewrite.Inliner}), without unused columns, or with one row for each {@code
 * unique_key}. Plans are values, so each rewrite returns a new one.
 */
@NullMarked
package dev.accrue.compiler.rewrite;

import org.jspecify.annotations.NullMarked;
