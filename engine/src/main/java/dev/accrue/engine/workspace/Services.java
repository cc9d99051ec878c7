package dev.accrue.engine.workspace;

import dev.accrue.compiler.project.Project;
import dev.accrue.warehouse.Warehouse;

/** What a process starts on first use, shares among its workspaces, and closes when it ends. */
public interface Services {
  /** The warehouse of the project's target. */
  Warehouse warehouse(Project project);

  /** The embedded broker's bootstrap servers. */
  String embeddedBroker();

  /** The embedded schema registry's address. */
  String embeddedRegistry();
}
