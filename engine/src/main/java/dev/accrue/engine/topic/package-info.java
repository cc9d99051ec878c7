/**
 * The engine's dealings with Kafka outside the topology. Start with {@link
 * dev.accrue.engine.topic.Topics}.
 */
@NullMarked
package dev.accrue.engine.topic;

import org.jspecify.annotations.NullMarked;
