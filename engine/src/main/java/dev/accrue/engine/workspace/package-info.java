/**
 * A project together with the services that it runs on. Start with {@link
 * dev.accrue.engine.workspace.Workspace}.
 */
@NullMarked
package dev.accrue.engine.workspace;

import org.jspecify.annotations.NullMarked;
