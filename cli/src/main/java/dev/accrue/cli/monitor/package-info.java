/** Watches a running stream, for the page, the metrics and the terminal. */
@NullMarked
package dev.accrue.cli.monitor;

import org.jspecify.annotations.NullMarked;
