/** JSON objects to column vectors, typed by a source's columns. */
@NullMarked
package dev.accrue.schemas.json;

import org.jspecify.annotations.NullMarked;
