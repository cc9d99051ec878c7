/**
 * Avro's binary encoding to and from column vectors. Start with {@link
 * dev.accrue.schemas.avro.AvroResolver}.
 */
@NullMarked
package dev.accrue.schemas.avro;

import org.jspecify.annotations.NullMarked;
