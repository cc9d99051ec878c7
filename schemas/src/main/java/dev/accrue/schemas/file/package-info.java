/** CSV as people save it. Start with {@link dev.accrue.schemas.file.TabularFile}. */
@NullMarked
package dev.accrue.schemas.file;

import org.jspecify.annotations.NullMarked;
