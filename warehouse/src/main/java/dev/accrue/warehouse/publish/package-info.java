/**
 * The SQL that applies staged rows to a table, for every warehouse and with no connection. Start
 * with {@link dev.accrue.warehouse.publish.PublishSql}.
 */
@NullMarked
package dev.accrue.warehouse.publish;

import org.jspecify.annotations.NullMarked;
