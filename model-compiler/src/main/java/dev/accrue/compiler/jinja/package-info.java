/**
 * Jinja templates that render as Jinja2 renders them. Jinjava nests the tags; expressions, scopes
 * and white space are handled here, because Jinjava's differ from Jinja2's without an error. Start
 * with {@link dev.accrue.compiler.jinja.Template}.
 */
@NullMarked
package dev.accrue.compiler.jinja;

import org.jspecify.annotations.NullMarked;
