package dev.accrue.engine.refresh;

import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.stream.StreamSession;
import dev.accrue.engine.workspace.Workspace;
import java.util.Set;

/**
 * Rebuilds rollups from the raw events, while the old tables serve until the new ones are whole.
 */
public final class FullRefresh {
  private FullRefresh() {}

  /** Rebuilds the families of these models, and returns the models that were rebuilt. */
  public static Set<String> run(Workspace workspace, Set<String> models, Recovery recovery) {
    if (recovery.equals(Recovery.NONE)
        && workspace.compiled().families().stream()
            .flatMap(family -> family.models().stream())
            .noneMatch(models::contains)) {
      return Set.of();
    }
    try (StreamSession session = StreamSession.open(workspace)) {
      return session.refresh(models, recovery);
    }
  }
}
