/** A project together with the services that it runs on. */
@NullMarked
package dev.accrue.engine.workspace;

import org.jspecify.annotations.NullMarked;
