/**
 * Protobuf messages to and from columns, by descriptors and without generated classes. {@link
 * dev.accrue.schemas.protobuf.ProtoFiles} makes the descriptors, and {@link
 * dev.accrue.schemas.protobuf.ProtoResolver} plans how to read with them.
 */
@NullMarked
package dev.accrue.schemas.protobuf;

import org.jspecify.annotations.NullMarked;
