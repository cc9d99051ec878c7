/**
 * Values as bytes: what packs, store entries and change records are made of. Start with {@link
 * dev.accrue.topology.encoding.ValueCodec}.
 */
@NullMarked
package dev.accrue.topology.encoding;

import org.jspecify.annotations.NullMarked;
