package dev.accrue.topology.stream;

import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.rollup.Accumulator;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.Feed;
import dev.accrue.compiler.rollup.Grouping;
import dev.accrue.compiler.rollup.Rollup;
import dev.accrue.compiler.rollup.Step;
import dev.accrue.compiler.step.StepText;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.topology.StreamPlan;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** What a family's application computes, and how Streams has it wired. */
final class TopologyText {
  private final Family family;
  private final StringBuilder text = new StringBuilder();

  /** Of the columns that the step at hand reads. */
  private List<String> names = List.of();

  private TopologyText(Family family) {
    this.family = family;
  }

  static String of(Family family, String sourceTopic) {
    return new TopologyText(family).write(sourceTopic);
  }

  private String write(String sourceTopic) {
    line(0, "Source: " + family.source() + " (topic " + sourceTopic + ")");
    family.allSteps().forEach(this::step);
    StreamSettings settings =
        new StreamSettings("GENERATION", sourceTopic, 1, Map.of(), Path.of(""), "");
    line(0, "");
    return text.toString()
        + FamilyTopology.build(
                StreamPlan.of(family),
                settings,
                () -> {
                  throw new IllegalStateException("a description decodes no events");
                })
            .describe();
  }

  private void step(Step step) {
    names = new StepText(family).inputs(step);
    if (!step.readsEvents()) {
      line(0, "");
      line(0, "From the changing rows of grouping " + (step.input() + 1));
    }
    step.unnests()
        .forEach(unnest -> line(0, "For each element of: " + sql(List.of(unnest.array()))));
    List<Expr> shared =
        family
            .groupings()
            .get(step.groupings().get(0))
            .feeds()
            .get(0)
            .keys()
            .subList(0, step.shuffleKeys());
    line(0, "Shuffled by: " + (shared.isEmpty() ? "nothing, so one reducer has all" : sql(shared)));
    for (int number : step.groupings()) {
      String models =
          family.rollups().stream()
              .filter(rollup -> rollup.grouping() == number)
              .map(Rollup::model)
              .collect(Collectors.joining(", "));
      line(0, "");
      line(
          0,
          "Grouping "
              + (number + 1)
              + ", for "
              + (models.isEmpty() ? "later steps" : models)
              + ":");
      Grouping grouping = family.groupings().get(number);
      grouping.feeds().forEach(feed -> feed(grouping, feed));
    }
  }

  private void feed(Grouping grouping, Feed feed) {
    line(1, feed.keys().isEmpty() ? "in one group" : "by " + sql(feed.keys()));
    if (!feed.filter().equals(Expr.Literal.TRUE)) {
      line(2, "where " + sql(List.of(feed.filter())));
    }
    Feed.Once once = feed.once();
    if (once != null) {
      line(2, "once for each " + sql(once.values()));
    }
    for (Feed.Contribution contribution : feed.contributions()) {
      Accumulator accumulator = grouping.accumulators().get(contribution.accumulator());
      String arguments = contribution.arguments().isEmpty() ? "*" : sql(contribution.arguments());
      line(2, accumulator.kind().name().toLowerCase(Locale.ROOT) + "(" + arguments + ")");
    }
  }

  private String sql(List<Expr> exprs) {
    return exprs.stream()
        .map(expr -> SqlWriter.write(expr, Dialect.DUCKDB, names::get))
        .collect(Collectors.joining(", "));
  }

  private void line(int depth, String line) {
    text.append("  ".repeat(depth)).append(line).append('\n');
  }
}
