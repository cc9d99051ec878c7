package dev.accrue.cli.command;

import static java.util.stream.Collectors.joining;

import dev.accrue.cli.console.ExplanationText;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.job.Growth;
import dev.accrue.compiler.project.Node;
import dev.accrue.engine.explain.Explanation;
import dev.accrue.engine.run.TemplateInputs;
import dev.accrue.engine.workspace.SqlCheck;
import dev.accrue.engine.workspace.Workspace;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
    name = "explain",
    description = "Tells where each model runs, why, which job updates it, and what that costs.",
    footer = {
      "  accrue explain",
      "  accrue explain daily_revenue",
      "  accrue explain --format json"
    })
final class ExplainCommand extends ProjectCommand {
  @Parameters(paramLabel = "MODEL", arity = "0..1", description = "One model, in detail.")
  private @Nullable String model;

  @Mixin private FormatOption format = new FormatOption();

  @Override
  int run(Workspace workspace, Context context) {
    Optional<String> wanted = Optional.ofNullable(model).map(name -> modelName(workspace, name));
    TemplateInputs.provide(workspace);
    SqlCheck.require(workspace);
    List<Explanation> models =
        Explanation.of(workspace).stream()
            .filter(each -> wanted.map(each.model()::equals).orElse(true))
            .toList();
    if (format.isJson()) {
      context.printJson(models);
    } else if (wanted.isPresent()) {
      printDetail(models.get(0), context.out());
    } else {
      printOverview(models, context);
    }
    return ExitCode.OK;
  }

  private static String modelName(Workspace workspace, String name) {
    Node node = workspace.project().node(name);
    if (node.kind() != Node.Kind.MODEL) {
      throw new AccrueException(ErrorCode.USAGE, node.location(), name + " is not a SQL model");
    }
    return node.name();
  }

  private static void printOverview(List<Explanation> models, Context context) {
    context.printTable(
        List.of("model", "runs in", "job", "grows with", "why"),
        models.stream()
            .map(
                each ->
                    List.of(
                        each.model(),
                        each.runsIn(),
                        each.job(),
                        Objects.requireNonNullElse(each.growsWith(), ""),
                        ExplanationText.why(each)))
            .toList());
    List<List<String>> jobs = new ArrayList<>();
    List<List<String>> costs = new ArrayList<>();
    List<List<String>> rebuilds = new ArrayList<>();
    for (Explanation each : models) {
      if (each.excludeFromDbt()) {
        jobs.add(List.of(each.model(), each.reads()));
        if (each.steps().size() > 1) {
          // A job's own step is what it reads.
          each.steps().stream()
              .limit(each.steps().size() - (each.runsIn().equals("stream") ? 0 : 1))
              .forEach(
                  step -> jobs.add(List.of("", "step: the " + step.runsIn() + " " + step.does())));
        }
        each.notes().forEach(note -> jobs.add(List.of("", note)));
      }
      if (each.cost() != null) {
        costs.add(ExplanationText.costRow(each.model(), each.cost()));
      }
      if (each.rebuild() != null) {
        rebuilds.add(List.of(each.model(), each.rebuild(), String.valueOf(each.rebuildReads())));
      }
    }
    printSection(context, List.of("model", "each update reads"), jobs);
    printSection(
        context,
        List.of("estimated cost", "a job", "every", "a day", "a `run`", "a day of `run` as often"),
        costs);
    printSection(context, List.of("the next start builds", "because", "from"), rebuilds);
    if (!jobs.isEmpty()) {
      context.out().println();
      context.out().println("Keep a scheduled dbt off the stream's tables with:");
      context
          .out()
          .println(
              models.stream()
                  .filter(Explanation::excludeFromDbt)
                  .map(Explanation::model)
                  .collect(joining(" ", "  dbt run --exclude ", "")));
      printGrowth(models, context);
    }
  }

  private static void printGrowth(List<Explanation> models, Context context) {
    List<List<String>> remedies = new ArrayList<>();
    for (Explanation each : models) {
      Explanation.Remedy remedy = each.remedy();
      if (remedy != null) {
        remedies.add(List.of(each.model(), remedy.cause() + " (" + remedy.location() + ")"));
        remedies.add(List.of("", "help: " + remedy.rewrite()));
      }
    }
    printSection(context, List.of("grows with history", "because"), remedies);
    context.out().println();
    context
        .out()
        .println(
            Arrays.stream(Growth.values())
                .map(
                    growth ->
                        models.stream()
                                .filter(each -> growth.toString().equals(each.growsWith()))
                                .count()
                            + " with "
                            + growth)
                .collect(joining(", ", "Models whose updates grow: ", ".")));
  }

  private static void printSection(Context context, List<String> header, List<List<String>> rows) {
    if (!rows.isEmpty()) {
      context.out().println();
      context.printTable(header, rows);
    }
  }

  private static void printDetail(Explanation model, PrintWriter out) {
    out.println(model.model());
    ExplanationText.facts(model)
        .forEach(fact -> out.printf("  %-8s %s%n", fact.label(), fact.text()));
  }
}
