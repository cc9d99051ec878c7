/**
 * Sending events to a source's topic. Start with {@link dev.accrue.engine.produce.FileProducer}.
 */
@NullMarked
package dev.accrue.engine.produce;

import org.jspecify.annotations.NullMarked;
