/**
 * One generation as a Kafka Streams application. Start with {@link
 * dev.accrue.topology.stream.FamilyStream}.
 */
@NullMarked
package dev.accrue.topology.stream;

import org.jspecify.annotations.NullMarked;
