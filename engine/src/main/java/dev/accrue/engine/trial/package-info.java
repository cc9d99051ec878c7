/**
 * What {@code debug} tries out on a real account: the permissions in Kafka, and a whole small
 * deployment. Start with {@link dev.accrue.engine.trial.TrialRun}.
 */
@NullMarked
package dev.accrue.engine.trial;

import org.jspecify.annotations.NullMarked;
