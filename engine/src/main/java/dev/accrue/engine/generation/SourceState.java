package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.schemas.SourceSchemas;
import java.util.List;

/**
 * A streamed source as every instance has to read it.
 *
 * @param definition without its schema file, whose path holds on one machine only
 * @param rawColumns the raw table's columns, former ones included; none before there is a table
 * @param history grows whenever the events that count change, other than by new ones in the topic;
 *     a generation from an earlier history has to be rebuilt
 * @param suspect whether the lander stopped because nearly all events were invalid
 */
public record SourceState(
    StreamedSource definition,
    List<Column> rawColumns,
    int history,
    boolean imported,
    boolean suspect) {
  /** A source is known by its table, so that renaming it in the project keeps its events. */
  public static String keyOf(StreamedSource source) {
    return StoredJson.fingerprint(List.of(source.table().schema(), source.table().name()));
  }

  static StreamedSource withoutSchemaFile(StreamedSource source) {
    return source.withoutSchemaFile();
  }

  public String key() {
    return keyOf(definition);
  }

  /**
   * Whether events that were judged under this definition may be judged otherwise under the next.
   */
  public boolean isReinterpretedBy(StreamedSource next) {
    return next.format() != definition.format()
        || !next.columns().containsAll(definition.columns())
        || !SourceSchemas.onlyAddsOptionalFields(definition, next);
  }

  /** Whether the next definition differs only in that it has more columns. */
  public boolean isExtendedBy(StreamedSource next) {
    return next.columns().size() > definition.columns().size() && !isReinterpretedBy(next);
  }

  public SourceState withEventsJudgedAnew() {
    return new SourceState(definition, rawColumns, history + 1, imported, suspect);
  }

  public SourceState withImport() {
    return new SourceState(definition, rawColumns, history + 1, true, suspect);
  }

  public SourceState withNewHistory() {
    return new SourceState(definition, rawColumns, history + 1, imported, false);
  }

  public SourceState asSuspect() {
    return new SourceState(definition, rawColumns, history, imported, true);
  }
}
