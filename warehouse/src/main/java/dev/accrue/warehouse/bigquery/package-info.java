/**
 * Google BigQuery: query jobs over REST, and rows through the Storage Write API. Start with {@link
 * dev.accrue.warehouse.bigquery.BigQueryWarehouse}.
 */
@NullMarked
package dev.accrue.warehouse.bigquery;

import org.jspecify.annotations.NullMarked;
