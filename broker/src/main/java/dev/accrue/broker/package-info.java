/** A real Kafka broker inside this process. No other package sees the broker's classes. */
@NullMarked
package dev.accrue.broker;

import org.jspecify.annotations.NullMarked;
