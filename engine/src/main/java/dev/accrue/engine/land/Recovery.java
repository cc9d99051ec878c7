package dev.accrue.engine.land;

import org.jspecify.annotations.Nullable;

/**
 * What a full refresh may do about a topic that doesn't go on where the lander left off.
 *
 * @param acceptLostEvents whether events that retention has removed are left out
 * @param startAt where to start in a topic that has taken the old one's place
 */
public record Recovery(boolean acceptLostEvents, @Nullable StartPosition startAt) {
  public static final Recovery NONE = new Recovery(false, null);
}
