package dev.accrue.benchmarks.workload;

import static dev.accrue.benchmarks.job.Like.DAY_MICROS;

import java.time.DayOfWeek;
import java.time.LocalDate;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A count of likes by a subject and a period. */
record LikeCount(Subject subject, Period period) {
  private static final int PERIOD_BITS = 26;
  private static final long MINUTE_MICROS = 60_000_000;

  /** The example project's own models. */
  static final List<LikeCount> EXAMPLE =
      Stream.of(Period.DAILY, Period.MONTHLY, Period.TOTAL)
          .map(period -> new LikeCount(Subject.USER, period))
          .toList();

  enum Subject {
    USER("likes", "user_id"),
    POST("posts", "post_id"),
    SITE("site", "");

    final String prefix;
    final String column;

    Subject(String prefix, String column) {
      this.prefix = prefix;
      this.column = column;
    }
  }

  enum Period {
    TOTAL(""),
    DAILY("date(timestamp)"),
    MONTHLY("date_trunc(date(timestamp), month)"),
    WEEKLY("date_trunc(date(timestamp), isoweek)"),
    BY_WEEKDAY("extract(dayofweek from timestamp)"),
    BY_HOUR_OF_DAY("extract(hour from timestamp)"),
    QUARTERLY("date_trunc(date(timestamp), quarter)"),
    YEARLY("extract(year from timestamp)");

    final String sql;

    Period(String sql) {
      this.sql = sql;
    }

    long of(long micros) {
      LocalDate day = LocalDate.ofEpochDay(micros / DAY_MICROS);
      return switch (this) {
        case TOTAL -> 0;
        case DAILY -> day.toEpochDay();
        case MONTHLY -> day.withDayOfMonth(1).toEpochDay();
        case WEEKLY -> day.with(TemporalAdjusters.previousOrSame(DayOfWeek.MONDAY)).toEpochDay();
        case BY_WEEKDAY -> day.getDayOfWeek().getValue() % 7 + 1L;
        case BY_HOUR_OF_DAY -> micros % DAY_MICROS / MINUTE_MICROS / 60;
        case QUARTERLY -> day.with(IsoFields.DAY_OF_QUARTER, 1).toEpochDay();
        case YEARLY -> day.getYear();
      };
    }
  }

  /** Eight by user, six by post, and six for the whole site. */
  static List<LikeCount> twenty() {
    List<LikeCount> counts = new ArrayList<>();
    for (Subject subject : Subject.values()) {
      Arrays.stream(Period.values())
          .limit(subject == Subject.USER ? 8 : 6)
          .forEach(period -> counts.add(new LikeCount(subject, period)));
    }
    return counts;
  }

  String name() {
    return subject.prefix + "_" + period.name().toLowerCase(Locale.ROOT);
  }

  String sql() {
    String keys =
        Stream.of(subject.column, period == Period.TOTAL ? "" : period.sql + " as period")
            .filter(key -> !key.isEmpty())
            .map(key -> key + ", ")
            .collect(Collectors.joining());
    return """
        {{ config(materialized='table') }}
        select %scount(*) as likes from {{ source('social', 'likes') }}
        where date(timestamp) >= "2000-01-01" %s
        """
        .formatted(keys, keys.isEmpty() ? "" : "group by all");
  }

  /** Sorts the events by group, and counts the runs. */
  Workload.Table table(int[] users, int[] posts, long[] micros) {
    long[] groups = new long[micros.length];
    for (int i = 0; i < groups.length; i++) {
      long id = subject == Subject.USER ? users[i] : subject == Subject.POST ? posts[i] : 0;
      groups[i] = id << PERIOD_BITS | period.of(micros[i]);
    }
    Arrays.parallelSort(groups);
    int from = subject == Subject.SITE ? 1 : 0;
    int to = period == Period.TOTAL ? 1 : 2;
    Digest digest = Digest.EMPTY;
    for (int start = 0, end = 1; start < groups.length; end++) {
      if (end == groups.length || groups[end] != groups[start]) {
        long[] key = {groups[start] >>> PERIOD_BITS, groups[start] % (1 << PERIOD_BITS)};
        digest =
            digest.with(Digest.hash(Arrays.copyOfRange(key, from, to)), Digest.hash(end - start));
        start = end;
      }
    }
    return new Workload.Table(name(), "LI".substring(from, to), "L", digest);
  }
}
