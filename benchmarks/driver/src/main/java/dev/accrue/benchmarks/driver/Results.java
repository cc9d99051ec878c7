package dev.accrue.benchmarks.driver;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;

/** Prints one benchmark as a Markdown table and its ratios. Each run also goes to stderr. */
final class Results {
  private final String title;
  private final List<String> rows = new ArrayList<>();
  private final List<String> figures = new ArrayList<>();

  Results(String title) {
    this.title = title;
  }

  /** Runs something several times, and notes and returns the run of the median time. */
  Job.Timing median(String label, long events, int repeats, Callable<Job.Timing> run)
      throws Exception {
    List<Job.Timing> runs = new ArrayList<>();
    for (int i = 1; i <= repeats; i++) {
      runs.add(run.call());
      System.err.println(
          format(
              "%s, run %d of %d: %.1f s, output checked",
              label, i, repeats, runs.get(i - 1).seconds()));
    }
    runs.sort(Comparator.comparingDouble(Job.Timing::seconds));
    Job.Timing median = runs.get(repeats / 2);
    rows.add(
        format(
            "| %s | %,.0f | %.1f (%.1f to %.1f, %d runs) | %.1f | %.1f | %.2f GB |",
            label,
            events / median.seconds(),
            median.seconds(),
            runs.get(0).seconds(),
            runs.get(repeats - 1).seconds(),
            repeats,
            median.process().seconds(),
            median.process().cpuSeconds(),
            median.process().peakBytes() / 1e9));
    return median;
  }

  void figure(String what, double value) {
    String line = format("- %s: %.2f", what, value);
    figures.add(line);
    System.err.println(line);
  }

  void print() {
    System.out.println("\n## " + title + "\n");
    if (!rows.isEmpty()) {
      System.out.println(
          "| job | events a second | seconds (range) | process seconds | CPU seconds | peak memory |");
      System.out.println("|---|--:|--:|--:|--:|--:|");
      System.out.println(String.join("\n", rows) + "\n");
    }
    figures.forEach(System.out::println);
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation's library isn't a dependency.
  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
