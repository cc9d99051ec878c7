/**
 * One process at a time hosts the embedded broker, registry and DuckDB of a project. Others wait
 * for it, or forward their whole command to it. Start with {@link dev.accrue.cli.host.Host}.
 */
@NullMarked
package dev.accrue.cli.host;

import org.jspecify.annotations.NullMarked;
