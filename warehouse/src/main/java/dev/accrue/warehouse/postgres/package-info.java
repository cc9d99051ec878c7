/** PostgreSQL. */
@NullMarked
package dev.accrue.warehouse.postgres;

import org.jspecify.annotations.NullMarked;
