package dev.accrue.engine.refresh;

import dev.accrue.engine.backfill.Order;
import dev.accrue.engine.backfill.Rollout;
import dev.accrue.engine.land.SourceTopic;
import dev.accrue.engine.stream.Errand;
import dev.accrue.engine.workspace.Workspace;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Rebuilds rollups from the raw events, while the old tables serve until the new ones are whole.
 */
public final class FullRefresh {
  private FullRefresh() {}

  /**
   * Rebuilds the families of these models, and returns the models that were rebuilt.
   *
   * @param acceptLostEvents whether to go on although events have left the topic unread
   */
  public static Set<String> run(Workspace workspace, Set<String> models, boolean acceptLostEvents) {
    if (workspace.compiled().families().stream()
        .flatMap(family -> family.models().stream())
        .noneMatch(models::contains)) {
      return Set.of();
    }
    try (Errand errand = Errand.begin(workspace)) {
      Rollout rollout = new Rollout(workspace, errand.topics());
      rollout.attachSources(
          acceptLostEvents ? SourceTopic.Leeway.LOST_EVENTS : SourceTopic.Leeway.NEW_TOPIC,
          errand::meetsAStream);
      List<Order> orders = rollout.refresh(models, acceptLostEvents);
      rollout.announce();
      errand.rebuild(orders);
      return orders.stream()
          .flatMap(order -> order.family().models().stream())
          .collect(Collectors.toCollection(LinkedHashSet::new));
    }
  }
}
