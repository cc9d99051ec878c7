package dev.accrue.cli.console;

import dev.accrue.engine.explain.Cost;
import dev.accrue.engine.explain.Explanation;
import dev.accrue.warehouse.cost.Billing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** A model's explanation in words, for the terminal and the page alike. */
public final class ExplanationText {
  public record Fact(String label, String text) {}

  private ExplanationText() {}

  public static List<Fact> facts(Explanation model) {
    List<Fact> facts = new ArrayList<>();
    facts.add(new Fact("runs in", model.runsIn()));
    facts.add(new Fact("why", why(model)));
    facts.add(new Fact("job", model.job()));
    facts.add(new Fact("reads", model.reads()));
    for (int i = 0; i < model.steps().size(); i++) {
      Explanation.Step step = model.steps().get(i);
      facts.add(
          new Fact(
              "step " + (i + 1),
              "the " + step.runsIn() + " " + step.does() + "; state: " + step.state()));
    }
    if (model.growsWith() != null) {
      facts.add(new Fact("grows", "with " + model.growsWith()));
    }
    if (model.remedy() != null) {
      facts.add(new Fact("cause", model.remedy().cause() + " (" + model.remedy().location() + ")"));
      facts.add(new Fact("help", model.remedy().rewrite()));
    }
    model.notes().forEach(note -> facts.add(new Fact("note", note)));
    if (model.cost() != null) {
      List<String> cost = costRow(model.model(), model.cost());
      facts.add(
          new Fact(
              "cost",
              "about " + cost.get(1) + " every " + cost.get(2) + ", " + cost.get(3) + " a day"));
      facts.add(new Fact("as `run`", cost.get(4) + " each time, " + cost.get(5) + " a day"));
    }
    if (model.rebuild() != null) {
      facts.add(
          new Fact(
              "rebuild",
              "at the next start, from " + model.rebuildReads() + ": " + model.rebuild()));
    }
    return facts;
  }

  public static String why(Explanation model) {
    return model.reason() + (model.location() == null ? "" : " (" + model.location() + ")");
  }

  public static List<String> costRow(String model, Cost cost) {
    return List.of(
        model,
        priced(cost.bytesPerJob()),
        Words.time(Duration.ofSeconds(cost.secondsBetweenJobs())),
        priced(cost.bytesPerDay()),
        cost.bytesPerRun() == null ? "unknown" : priced(cost.bytesPerRun()),
        cost.dollarsPerDayUnderRun() == null ? "unknown" : dollars(cost.dollarsPerDayUnderRun()));
  }

  private static String priced(long bytes) {
    return Words.bytes(bytes) + " (" + dollars(Billing.dollars(bytes)) + ")";
  }

  private static String dollars(double amount) {
    return String.format(Locale.ROOT, amount < 0.1 ? "$%.4f" : "$%,.2f", amount);
  }
}
