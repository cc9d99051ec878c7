/**
 * What Accrue needs from a warehouse. Start with {@link dev.accrue.warehouse.Warehouse}; each
 * adapter has a package of its own below.
 */
@NullMarked
package dev.accrue.warehouse;

import org.jspecify.annotations.NullMarked;
