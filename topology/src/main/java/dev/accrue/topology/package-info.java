/** Stream plans as Kafka Streams applications. Start with the {@code stream} package. */
@NullMarked
package dev.accrue.topology;

import org.jspecify.annotations.NullMarked;
