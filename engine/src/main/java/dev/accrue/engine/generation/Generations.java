package dev.accrue.engine.generation;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.workspace.Workspace;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** What the ledger says about a project's models. Needs no broker. */
public final class Generations {
  private Generations() {}

  /** The models whose tables a stream writes, and which nothing else may. */
  public static Set<String> ownedModels(Workspace workspace) {
    Set<String> owned = new LinkedHashSet<>();
    for (Standing standing : new Control(workspace).generations()) {
      if (standing.phase() == Phase.SERVING || standing.phase() == Phase.SWAPPING) {
        owned.addAll(standing.generation().family().models());
      }
    }
    if (!owned.isEmpty()) {
      // A model that the project has taken out of the stream is `run`'s again.
      owned.retainAll(
          workspace.compiled().families().stream()
              .flatMap(family -> family.models().stream())
              .toList());
    }
    return owned;
  }

  /** The models that the next start would build from the raw events, each with the reason. */
  public static Map<String, String> pendingRebuilds(Workspace workspace) {
    Control control = new Control(workspace);
    List<Standing> generations = control.generations();
    Map<String, String> pending = new LinkedHashMap<>();
    for (Family family : workspace.compiled().families()) {
      StreamedSource source = workspace.compiled().source(family.source());
      Optional<SourceState> state =
          control
              .source(SourceState.keyOf(source))
              .value()
              .map(
                  known ->
                      known.suspect() || known.isReinterpretedBy(source)
                          ? known.withNewHistory()
                          : known);
      if (state.flatMap(known -> current(generations, family, known)).isEmpty()) {
        String reason = whyRebuilt(generations, family);
        family.models().forEach(model -> pending.put(model, reason));
      }
    }
    return pending;
  }

  /** The generation that runs this family, if there is one and no newer is about to replace it. */
  public static Optional<Standing> current(
      List<Standing> generations, Family family, SourceState source) {
    return generations.stream()
        .filter(other -> other.phase().streams() && other.generation().sharesATableWith(family))
        .reduce((older, newer) -> newer)
        .filter(newest -> newest.generation().runs(family, source));
  }

  public static String whyRebuilt(List<Standing> generations, Family family) {
    List<Family> former =
        generations.stream()
            .filter(other -> other.phase().streams() && other.generation().sharesATableWith(family))
            .map(other -> other.generation().family())
            .toList();
    if (former.isEmpty()) {
      return "new in the stream";
    }
    String fingerprint = Generation.fingerprint(family);
    return former.stream().anyMatch(other -> Generation.fingerprint(other).equals(fingerprint))
        ? "its source has changed"
        : "a model of its family has changed";
  }
}
