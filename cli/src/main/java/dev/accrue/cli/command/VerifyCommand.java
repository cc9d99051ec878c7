package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.engine.jobs.Jobs;
import dev.accrue.engine.land.Recovery;
import dev.accrue.engine.refresh.FullRefresh;
import dev.accrue.engine.verify.Verdict;
import dev.accrue.engine.verify.Verifier;
import dev.accrue.engine.workspace.Workspace;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    description =
        "Compares each of the stream's tables with its plain SELECT; exits 1 if any differs.",
    footer = {
      "  accrue verify --select daily_revenue --since 2025-06-01",
      "  accrue verify --repair"
    })
final class VerifyCommand extends ProjectCommand {
  @Mixin private SelectOptions selection = new SelectOptions();
  @Mixin private FormatOption format = new FormatOption();

  @Option(
      names = "--since",
      paramLabel = "DATE",
      description = "Only rows whose date or time key is on or after this day.")
  private @Nullable LocalDate since;

  @Option(names = "--repair", description = "Rebuilds what differs, and compares again.")
  private boolean repair;

  @Override
  int run(Workspace workspace, Context context) {
    Set<String> selected =
        selection.selection().nodes(workspace.project(), context.reporter()::warn).stream()
            .map(Node::name)
            .collect(Collectors.toSet());
    Verifier verifier = new Verifier(workspace, since);
    List<Verdict> verdicts = verifier.verify(selected::contains);
    Set<String> differing =
        verdicts.stream()
            .filter(Verdict::differs)
            .map(Verdict::model)
            .collect(Collectors.toCollection(TreeSet::new));
    if (repair && !differing.isEmpty()) {
      context.reporter().line("Repairing " + String.join(", ", differing));
      FullRefresh.run(workspace, differing, Recovery.NONE);
      Jobs jobs = new Jobs(workspace);
      jobs.ownedModels().stream()
          .filter(differing::contains)
          .forEach(model -> jobs.fullRefresh(workspace.project().node(model)));
      jobs.drain();
      verdicts = verifier.verify(selected::contains);
    }
    if (format.isJson()) {
      context.printJson(verdicts);
    } else {
      print(verdicts, context);
    }
    if (verdicts.stream().anyMatch(Verdict::differs)) {
      return ExitCode.FAILED;
    }
    if (verdicts.stream().allMatch(verdict -> verdict.unchecked() != null)) {
      throw new AccrueException(
          ErrorCode.USAGE,
          "nothing was verified: no selected model has a stream's table that can be compared");
    }
    return ExitCode.OK;
  }

  private static void print(List<Verdict> verdicts, Context context) {
    context.printTable(
        List.of("model", "result", "keys in flight"),
        verdicts.stream()
            .map(verdict -> List.of(verdict.model(), result(verdict), verdict.inFlight()))
            .toList());
    List<List<String>> differences =
        verdicts.stream()
            .flatMap(
                verdict ->
                    verdict.examples().stream()
                        .map(
                            found ->
                                List.of(
                                    verdict.model(),
                                    text(List.of(found.key())),
                                    text(found.table()),
                                    text(found.expected()))))
            .toList();
    if (!differences.isEmpty()) {
      context.out().println();
      context.printTable(List.of("model", "key", "table", "expected"), differences);
    }
  }

  private static String result(Verdict verdict) {
    if (verdict.unchecked() != null) {
      return "not compared: " + verdict.unchecked();
    }
    if (verdict.differs()) {
      return verdict.differing() + (verdict.differing() == 1 ? " key differs" : " keys differ");
    }
    return verdict.tied() == 0
        ? "equal"
        : "equal, but for ties in " + verdict.tied() + (verdict.tied() == 1 ? " key" : " keys");
  }

  private static String text(List<Map<String, @Nullable String>> rows) {
    return rows.isEmpty()
        ? "no row"
        : rows.stream()
            .map(
                row ->
                    row.entrySet().stream()
                        .map(
                            value ->
                                value.getKey()
                                    + "="
                                    + Objects.requireNonNullElse(value.getValue(), "NULL"))
                        .collect(Collectors.joining(", ")))
            .collect(Collectors.joining("; "));
  }
}
