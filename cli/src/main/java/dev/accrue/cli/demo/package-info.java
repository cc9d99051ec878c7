/** The bundled examples, and made-up traffic for them. */
@NullMarked
package dev.accrue.cli.demo;

import org.jspecify.annotations.NullMarked;
