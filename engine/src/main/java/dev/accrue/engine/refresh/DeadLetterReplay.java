package dev.accrue.engine.refresh;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.ExternalTable;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.type.Batch;
import dev.accrue.engine.generation.Control;
import dev.accrue.engine.generation.DeadLetters;
import dev.accrue.engine.generation.DeadRecord;
import dev.accrue.engine.generation.RawEvents;
import dev.accrue.engine.generation.RawTable;
import dev.accrue.engine.generation.Revision;
import dev.accrue.engine.generation.SourceState;
import dev.accrue.engine.generation.TypedEntry;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.stream.StreamSession;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.schemas.EventDecoder;
import dev.accrue.schemas.EventDecoders;
import dev.accrue.schemas.RecordDecoder;
import dev.accrue.warehouse.Destination;
import dev.accrue.warehouse.Writer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads the invalid events again from their stored bytes, as the source is now. Those that have
 * become valid enter the raw table and leave the dead letters in one transaction, which also
 * outdates the source's rollups. So each counts once, wherever this stops.
 */
public final class DeadLetterReplay {
  private static final int LETTERS = 0;
  private static final int RAW = 1;
  private static final int ROWS_TO_STAGE = 4096;

  /** Marks the letters that stay, while their former rows are deleted. */
  private static final String STAYING = "replay";

  /** How many of a source's events now count, and how many are still dead letters. */
  public record Result(String source, long replayed, long left) {}

  private final Workspace workspace;
  private final Control control;

  public DeadLetterReplay(Workspace workspace) {
    this.workspace = workspace;
    control = workspace.control();
  }

  /** Replays these sources' dead letters, and then rebuilds their rollups. */
  public List<Result> run(List<StreamedSource> sources) {
    for (StreamedSource source : sources) {
      if (ExternalTable.isView(source.table())) {
        throw new AccrueException(
                ErrorCode.MISSING_INPUT,
                source.name() + " has `land: external`, so Accrue doesn't write its table")
            .withHelp("send the corrected events to the topic again");
      } else if (!source.land()) {
        throw new AccrueException(
                ErrorCode.MISSING_INPUT,
                source.name() + " has `land: false`, so there is no raw table to replay into")
            .withHelp(
                "`accrue run --full-refresh` counts all that its topic still holds and that is valid now");
      }
    }
    try (StreamSession session = StreamSession.open(workspace)) {
      session.attachSources();
      List<Result> results = new ArrayList<>();
      for (StreamedSource source : sources) {
        session.landAll(SourceState.keyOf(source));
        results.add(new Replay(SourceState.keyOf(source)).run());
      }
      // A first start builds those that don't stream yet, and guards their old tables.
      if (!control.read().generations().isEmpty()) {
        session.rebuildOutdated();
      }
      return results;
    }
  }

  private final class Replay {
    private final TypedEntry<SourceState> entry;
    private final Revision<SourceState> state;
    private final StreamedSource source;
    private final RecordDecoder decoder;
    private final DeadLetters staying;
    private long letters;
    private long replayed;
    private long left;
    private int unstaged;

    Replay(String sourceKey) {
      entry = control.source(sourceKey);
      state = entry.require();
      source = state.value().definition();
      decoder =
          EventDecoders.ofParts(
              source,
              source.columnsWithPlace(),
              workspace::registry,
              control.warehouse().dialect());
      staying = DeadLetters.filedUnder(source, STAYING, control);
    }

    Result run() {
      // The lander adds letters only beyond these offsets.
      String examined =
          DeadLetters.where(control, "source", source.name())
              + " and generation is null and "
              + RawEvents.before(
                  control.landed(state.value().key()).require().value().kept(),
                  "kafka_partition",
                  "kafka_offset");
      List<Destination> destinations =
          List.of(
              new Destination.Appended(DeadLetters.table(control)),
              new Destination.Appended(RawTable.spec(state.value())));
      try (Writer writer = entry.writer(destinations)) {
        DeadLetters.readRecords(
            control,
            examined,
            source.topic(),
            records -> {
              records.forEach(letter -> replay(letter, writer));
              staying.stage(writer, LETTERS);
            });
        if (letters > 0) {
          commit(writer, examined);
        }
      }
      return new Result(source.name(), replayed, left);
    }

    private void replay(DeadRecord letter, Writer writer) {
      letters++;
      if (!letter.canBeReadBy(source)) {
        left++;
        staying.add(letter);
        return;
      }
      decoder.addPart(
          letter.record(),
          letter.index(),
          new EventDecoder.Listener() {
            @Override
            public void valid(int index) {
              replayed++;
              unstaged++;
            }

            @Override
            public void invalid(int index, String reason, byte @Nullable [] event) {
              left++;
              staying.add(letter.judgedAnew(index, reason, event));
            }
          });
      if (unstaged >= ROWS_TO_STAGE) {
        stageRows(writer);
      }
    }

    private void stageRows(Writer writer) {
      Batch events = decoder.take();
      if (events.size() > 0) {
        writer.stage(RAW, RawTable.rows(state.value(), events));
      }
      unstaged = 0;
    }

    private void commit(Writer writer, String examined) {
      stageRows(writer);
      String table = DeadLetters.sql(control);
      List<String> statements = new ArrayList<>();
      statements.add("delete from " + table + " where " + examined);
      statements.add(
          "update "
              + table
              + " set generation = null where "
              + DeadLetters.where(control, "generation", STAYING));
      if (replayed > 0) {
        statements.addAll(new Jobs(workspace).noteEverything(source.table()));
      }
      entry.commit(writer, state, state.value().withReplay(replayed, letters - left), statements);
    }
  }
}
