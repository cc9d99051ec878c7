/** Amazon Redshift. */
@NullMarked
package dev.accrue.warehouse.redshift;

import org.jspecify.annotations.NullMarked;
