package dev.accrue.engine.land;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.topic.Topics;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.schemas.UnknownSchemas;
import dev.accrue.schemas.registry.SchemaRegistry;
import java.util.List;
import java.util.function.Supplier;

/** Makes decoders that judge each event alike, in every process and at any time. */
public final class Decoders {
  private final Control control;
  private final Topics topics;
  private final Supplier<SchemaRegistry> registry;

  public Decoders(Control control, Topics topics, Supplier<SchemaRegistry> registry) {
    this.control = control;
    this.topics = topics;
    this.registry = registry;
  }

  /** For the source as the ledger has it now. */
  public EventDecoder current(String sourceKey, List<Column> kept) {
    return of(control.source(sourceKey).require().value().definition(), kept);
  }

  EventDecoder of(StreamedSource source, List<Column> kept) {
    UnknownSchemas verdicts =
        new SchemaVerdicts(
            control.entry("schemas_" + SourceState.keyOf(source), SchemaVerdicts.Stored.class),
            () -> SourceTopic.require(topics, source),
            topics::end);
    return EventDecoders.create(source, kept, registry, control.warehouse().dialect(), verdicts);
  }
}
