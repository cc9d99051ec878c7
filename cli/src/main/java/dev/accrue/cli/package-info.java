/** The entry point of the {@code accrue} process. */
@NullMarked
package dev.accrue.cli;

import org.jspecify.annotations.NullMarked;
