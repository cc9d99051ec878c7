/**
 * The web page: as static files, and live from a running stream with its metrics and health. Start
 * with {@link dev.accrue.cli.web.WebServer}.
 */
@NullMarked
package dev.accrue.cli.web;

import org.jspecify.annotations.NullMarked;
