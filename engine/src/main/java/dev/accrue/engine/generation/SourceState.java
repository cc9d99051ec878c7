package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Column;
import dev.accrue.schemas.SourceSchemas;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A streamed source as every instance has to read it.
 *
 * @param definition without its schema file, whose path holds on one machine only
 * @param rawColumns the raw table's columns, former ones included; none before there is a table
 * @param history grows whenever the events that count change, other than by new ones in the topic;
 *     a generation from an earlier history has to be rebuilt
 * @param importedRows how many of the raw table's rows were imported, if that is known
 * @param retyping what a raw column is being converted to; no lander runs until the next definition
 */
public record SourceState(
    StreamedSource definition,
    List<Column> rawColumns,
    int history,
    boolean imported,
    @Nullable Long importedRows,
    @Nullable Extension extension,
    Replayed replayed,
    @Nullable Column retyping) {

  /**
   * The source has gained columns, and it isn't known yet whether all readers agree on the events
   * that were in flight.
   *
   * @param from where the rearmost reader stood
   */
  public record Extension(StreamedSource former, Offsets from) {}

  /** The rows that dead letters have given the raw table, and how many fewer letters there are. */
  public record Replayed(long rows, long letters) {}

  public SourceState {
    replayed = Objects.requireNonNullElse(replayed, new Replayed(0, 0));
  }

  public static SourceState of(StreamedSource source) {
    return new SourceState(
        source.withoutSchemaFile(), List.of(), 0, false, 0L, null, new Replayed(0, 0), null);
  }

  /** A source is known by its table, so that renaming it in the project keeps its events. */
  public static String keyOf(StreamedSource source) {
    return StoredJson.fingerprint(List.of(source.table().schema(), source.table().name()));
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

  /**
   * Whether the next definition differs only in that it has more columns, or this release's rules.
   */
  public boolean isExtendedBy(StreamedSource next) {
    boolean newerRules =
        next.land() && next.decoding().revision() > definition.decoding().revision();
    return (newerRules || next.columns().size() > definition.columns().size())
        && !isReinterpretedBy(next);
  }

  /** With the next definition, while no reader is behind {@code rearmost}. */
  public SourceState definedAs(StreamedSource next, Offsets rearmost) {
    boolean reinterpreted = isReinterpretedBy(next);
    Extension pending =
        extension == null && isExtendedBy(next) ? new Extension(definition, rearmost) : extension;
    return new SourceState(
        next.withoutSchemaFile(),
        rawColumns,
        history + (reinterpreted ? 1 : 0),
        imported,
        importedRows,
        reinterpreted ? null : pending,
        replayed,
        null);
  }

  /** Once the events in flight have been looked at. */
  public SourceState screened(boolean readersDisagreed) {
    return new SourceState(
        definition,
        rawColumns,
        history + (readersDisagreed ? 1 : 0),
        imported,
        importedRows,
        null,
        replayed,
        retyping);
  }

  public SourceState withRawColumns(List<Column> columns) {
    return new SourceState(
        definition, columns, history, imported, importedRows, extension, replayed, retyping);
  }

  public SourceState withImport(long rows) {
    return new SourceState(
        definition,
        rawColumns,
        history + 1,
        true,
        importedRows == null ? null : importedRows + rows,
        extension,
        replayed,
        retyping);
  }

  public SourceState withImportedRows(long rows) {
    return new SourceState(
        definition, rawColumns, history, imported, rows, extension, replayed, retyping);
  }

  public SourceState withReplay(long rows, long letters) {
    Replayed all = new Replayed(replayed.rows + rows, replayed.letters + letters);
    return new SourceState(
        definition,
        rawColumns,
        history + (rows > 0 ? 1 : 0),
        imported,
        importedRows,
        extension,
        all,
        retyping);
  }

  public SourceState withTopic(String names) {
    return new SourceState(
        definition.withTopic(names),
        rawColumns,
        history,
        imported,
        importedRows,
        extension,
        replayed,
        retyping);
  }

  public SourceState withRetyping(@Nullable Column column) {
    return new SourceState(
        definition, rawColumns, history, imported, importedRows, extension, replayed, column);
  }

  public SourceState withNewHistory() {
    return new SourceState(
        definition, rawColumns, history + 1, imported, importedRows, extension, replayed, retyping);
  }
}
