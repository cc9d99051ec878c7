package dev.accrue.cli.command;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.trial.KafkaAcls;
import dev.accrue.engine.trial.TrialRun;
import dev.accrue.engine.workspace.Workspace;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "debug",
    description =
        "Checks the project, the warehouse, Kafka and the registry, and says what to fix.",
    footer = "  accrue debug --target prod --full")
final class DebugCommand extends ProjectCommand {
  private static final Duration KAFKA_PATIENCE = Duration.ofSeconds(10);

  @Option(
      names = "--full",
      description =
          "Also streams, rebuilds and verifies a few events, in scratch schemas and topics.")
  private boolean full;

  @Override
  int run(Workspace workspace, Context context) throws IOException {
    Project project = workspace.project();
    Checks checks = new Checks(context);
    checks.run(
        "project",
        "",
        () ->
            project.name()
                + " in "
                + project.dir()
                + ", written for "
                + project.dialect().adapterType());
    checks.run(
        "warehouse",
        "check the target '" + project.target().name() + "' in profiles.yml",
        () -> {
          workspace.warehouse().query("select 1 as one");
          List<String> schemas = List.of(project.target().schema(), workspace.controlSchema());
          requireNone(
              "the user lacks a right", "run", workspace.warehouse().missingGrants(schemas));
          return project.target()
              + " answers; tables go to the schema "
              + project.target().schema();
        });
    List<Mapping> streams = workspace.streamSettings();
    if (!streams.isEmpty()) {
      checks.run(
          "kafka",
          "check 'kafka' in accrue.yml: bootstrap.servers, and the security settings",
          () -> kafka(workspace, streams));
    }
    if (workspace.needsRegistry()
        || (!streams.isEmpty()
            && workspace.usesEmbeddedBroker()
            && workspace.usesEmbeddedRegistry())) {
      checks.run(
          "registry",
          "check 'schema_registry' in accrue.yml",
          () -> {
            workspace.registry().check();
            return workspace.usesEmbeddedRegistry()
                ? "the embedded registry is at " + workspace.registry().address()
                : workspace.registry() + " answers";
          });
    }
    checks.run("models", "", () -> models(workspace));
    if (full && !checks.failed) {
      tryOut(new TrialRun(workspace), checks);
    }
    return checks.failed ? ExitCode.FAILED : ExitCode.OK;
  }

  private static void tryOut(TrialRun trial, Checks checks) {
    try {
      boolean unused =
          checks.run("stream", "", trial::stream)
              && checks.run("verify", "", trial::verify)
              && checks.run("refresh", "", trial::refresh)
              && checks.run("verify", "", trial::verify);
    } finally {
      checks.run("clean-up", "", trial::cleanUp);
    }
    checks.run("billed", "", () -> String.format(Locale.ROOT, "%,d bytes", trial.bytesBilled()));
  }

  private static void requireNone(String reason, String remedy, List<String> missing) {
    if (!missing.isEmpty()) {
      throw new AccrueException(ErrorCode.USAGE, reason)
          .withHelp(remedy + ": " + String.join("; ", missing));
    }
  }

  private static String kafka(Workspace workspace, List<Mapping> streams) {
    StringBuilder found =
        new StringBuilder(
            workspace.usesEmbeddedBroker()
                ? "the embedded broker is at " + workspace.kafka().get("bootstrap.servers")
                : workspace.kafka().get("bootstrap.servers") + " answers");
    try (Topics topics = new Topics(workspace.kafka(), KAFKA_PATIENCE)) {
      if (!workspace.usesEmbeddedBroker()) {
        List<String> sources =
            streams.stream().map(stream -> stream.requiredText("topic")).toList();
        requireNone(
            "the principal lacks ACLs",
            "allow",
            KafkaAcls.missing(topics, workspace.kafkaPrefix(), sources));
      }
      for (Mapping stream : streams) {
        String pattern = stream.text("topic_pattern");
        if (pattern != null) {
          long matches =
              topics.names().stream().filter(Pattern.compile(pattern).asMatchPredicate()).count();
          found.append("; ").append(pattern).append(" matches ").append(matches).append(" topics");
        }
      }
      for (String name :
          streams.stream().flatMap(stream -> stream.texts("topic").stream()).toList()) {
        found
            .append("; ")
            .append(
                topics
                    .describe(name)
                    .map(topic -> name + " has " + topic.partitions() + " partitions")
                    .orElse(name + " doesn't exist yet"));
      }
    }
    return found.toString();
  }

  private static String models(Workspace workspace) {
    int rollups =
        workspace.compiled().families().stream().mapToInt(family -> family.rollups().size()).sum();
    workspace.compiled().warnings().forEach(workspace.reporter()::warn);
    return rollups
        + " of "
        + workspace.project().nodes(Node.Kind.MODEL).size()
        + " run in the stream";
  }

  /** Prints a line for each check, and goes on after one that fails. */
  private static final class Checks {
    private final Context context;
    private boolean failed;

    Checks(Context context) {
      this.context = context;
    }

    boolean run(String subject, String remedy, Supplier<String> check) {
      try {
        print("ok", subject, check.get());
        return true;
      } catch (AccrueException e) {
        Diagnostic cause = e.diagnostic();
        failed = true;
        print("FAILED", subject, new Diagnostic(cause.reason(), cause.location(), null).toString());
        String help = Objects.requireNonNullElse(cause.help(), remedy);
        if (!help.isEmpty()) {
          print("", "", "fix: " + help);
        }
        return false;
      }
    }

    private void print(String verdict, String subject, String text) {
      context.out().printf("%-8s%-11s%s%n", verdict, subject, text).flush();
    }
  }
}
