/**
 * Users' files: {@link dev.accrue.schemas.file.TabularFile} reads CSV as people save it, and {@link
 * dev.accrue.schemas.file.EventFile} reads any format as a source's events.
 */
@NullMarked
package dev.accrue.schemas.file;

import org.jspecify.annotations.NullMarked;
