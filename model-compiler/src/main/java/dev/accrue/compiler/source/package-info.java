/**
 * What a project says about turning a topic's records into columns. All of it is stored with the
 * source, so that every instance reads alike. Start with {@link
 * dev.accrue.compiler.source.Decoding}.
 */
@NullMarked
package dev.accrue.compiler.source;

import org.jspecify.annotations.NullMarked;
