/** What Avro and JSON events share: the limits on a value, and the rows being collected. */
@NullMarked
package dev.accrue.schemas.value;

import org.jspecify.annotations.NullMarked;
