package dev.accrue.engine.workspace;

import dev.accrue.compiler.project.Project;
import dev.accrue.warehouse.Warehouse;
import java.util.Map;

/** What a process starts on first use, shares among its workspaces, and closes when it ends. */
public interface Services {
  /** The warehouse of the project's target. */
  Warehouse warehouse(Project project);

  /** The embedded broker's bootstrap servers. */
  String embeddedBroker();

  /** The embedded schema registry's address. */
  String embeddedRegistry();

  /** Where the workspaces keep what else they share. */
  Map<Object, Object> shared();
}
