/**
 * Jinja templates that render as Jinja2 renders them. A template is cut into pieces, nested into
 * blocks, and parsed once into statements and expressions that can run many times. Start with
 * {@link dev.accrue.compiler.jinja.Template}.
 */
@NullMarked
package dev.accrue.compiler.jinja;

import org.jspecify.annotations.NullMarked;
