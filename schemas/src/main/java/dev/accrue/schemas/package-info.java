/**
 * Events as bytes, turned into column batches. Start with {@link dev.accrue.schemas.EventDecoder}.
 */
@NullMarked
package dev.accrue.schemas;

import org.jspecify.annotations.NullMarked;
