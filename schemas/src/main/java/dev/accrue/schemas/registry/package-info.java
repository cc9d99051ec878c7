/**
 * Confluent's schema registry protocol: {@link dev.accrue.schemas.registry.SchemaRegistry} is the
 * client, and {@link dev.accrue.schemas.registry.EmbeddedRegistry} a durable server.
 */
@NullMarked
package dev.accrue.schemas.registry;

import org.jspecify.annotations.NullMarked;
