/**
 * What the user reads: results on standard output, and all else on standard error or in the log.
 */
@NullMarked
package dev.accrue.cli.console;

import org.jspecify.annotations.NullMarked;
