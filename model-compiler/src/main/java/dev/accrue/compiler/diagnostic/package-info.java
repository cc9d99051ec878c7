/**
 * What users are told when something is wrong: a place, a cause and a remedy. Start with {@link
 * dev.accrue.compiler.diagnostic.AccrueException}.
 */
@NullMarked
package dev.accrue.compiler.diagnostic;

import org.jspecify.annotations.NullMarked;
