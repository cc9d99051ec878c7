/** What Redshift has kept of PostgreSQL: its errors, its catalog, and views that bind early. */
@NullMarked
package dev.accrue.warehouse.pg;

import org.jspecify.annotations.NullMarked;
