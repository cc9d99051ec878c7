package dev.accrue.schemas;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.schemas.registry.SchemaRegistry;
import dev.accrue.schemas.value.Limits;
import java.util.List;
import java.util.function.Supplier;

/** Makes the decoder of a source's events. */
public final class EventDecoders {
  private EventDecoders() {}

  /**
   * A decoder whose batches have the {@code kept} ones of the source's columns, in that order. Any
   * of {@link StreamedSource#PLACE_COLUMNS} may be kept too.
   *
   * @param registry asked only once an event needs it
   * @param target an event that this warehouse couldn't hold is invalid
   */
  public static EventDecoder create(
      StreamedSource source, List<Column> kept, Supplier<SchemaRegistry> registry, Dialect target) {
    return create(source, kept, registry, target, UnknownSchemas.AS_THE_REGISTRY_SAYS);
  }

  /** As {@link #create}, for events that may have been cut out of their records. */
  public static RecordDecoder ofParts(
      StreamedSource source, List<Column> kept, Supplier<SchemaRegistry> registry, Dialect target) {
    return new RecordDecoder(
        source,
        kept,
        new Limits(target, source.decoding().jsonb()),
        registry,
        UnknownSchemas.AS_THE_REGISTRY_SAYS);
  }

  /** As {@link #create}, with someone else's say on the events whose schema id is in doubt. */
  public static EventDecoder create(
      StreamedSource source,
      List<Column> kept,
      Supplier<SchemaRegistry> registry,
      Dialect target,
      UnknownSchemas unknown) {
    return new RecordDecoder(
        source, kept, new Limits(target, source.decoding().jsonb()), registry, unknown);
  }
}
