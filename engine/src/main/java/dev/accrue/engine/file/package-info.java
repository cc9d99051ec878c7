/**
 * Users' files: {@link dev.accrue.engine.file.TabularFile} reads CSV as people save it, and {@link
 * dev.accrue.engine.file.EventFile} reads any format as a source's events.
 */
@NullMarked
package dev.accrue.engine.file;

import org.jspecify.annotations.NullMarked;
