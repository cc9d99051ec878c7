/** Opens the warehouse that a profile names. */
@NullMarked
package dev.accrue.warehouse.connect;

import org.jspecify.annotations.NullMarked;
