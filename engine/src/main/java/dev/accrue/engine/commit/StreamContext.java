package dev.accrue.engine.commit;

import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.cost.Budget;
import java.util.Map;

/**
 * What an instance gives to its lander and its publishers.
 *
 * @param goals by source key, offsets that someone is waiting for; no throttle holds those back
 * @param stalls by generation id, for those who wait
 */
public record StreamContext(
    Workspace workspace,
    Control control,
    Topics topics,
    Jobs jobs,
    Budget budget,
    Map<String, Offsets> goals,
    Map<String, Stall> stalls) {}
