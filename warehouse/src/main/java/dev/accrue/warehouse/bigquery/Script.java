package dev.accrue.warehouse.bigquery;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Batch;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Work;
import dev.accrue.warehouse.publish.PublishSql;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One transaction as the text of one job. An error anywhere in it rolls it back. */
final class Script {
  private static final String STALE = "accrue: the ledger has moved";
  private static final String INCOMPLETE = "accrue: not all staged rows can be read yet";

  private final List<String> statements =
      new ArrayList<>(List.of("declare _accrue_rows int64 default 0", "begin transaction"));

  Script add(String statement) {
    // The line break keeps the semicolon out of a closing comment.
    String text = statement.strip().replaceFirst(";$", "");
    statements.add(
        text.lines().reduce("", (earlier, last) -> last).matches(".*(--|#).*")
            ? text + "\n"
            : text);
    return this;
  }

  Script add(PublishSql.Step step) {
    return step.countsChanges() ? addCounted(step.sql()) : add(step.sql());
  }

  /** Adds a statement whose changed rows are reported. */
  Script addCounted(String statement) {
    return add(statement).add("set _accrue_rows = _accrue_rows + ifnull(@@row_count, 0)");
  }

  /** Adds the ledger's compare-and-set, without which nothing that follows runs. */
  Script addFence(String update) {
    return add(update).add("select if(@@row_count = 1, true, error('" + STALE + "'))");
  }

  /** A statement that fails as a fence does, unless the relation has a row. */
  static String guard(String relation) {
    return "select if(count(*) = 1, true, error('" + STALE + "')) from " + relation;
  }

  Script requireRows(String relation, long count) {
    return add(
        "select if(count(*) = " + count + ", true, error('" + INCOMPLETE + "')) from " + relation);
  }

  String text() {
    return String.join(";\n", statements) + ";\ncommit transaction;\nselect _accrue_rows;";
  }

  /** What the transaction did, or nothing if its fence stopped it. */
  Optional<Work> run(QueryJobs jobs) {
    QueryJobs.Done done;
    try {
      done = jobs.run(text());
    } catch (AccrueException e) {
      String message = String.valueOf(e.getMessage());
      if (message.contains(STALE)) {
        return Optional.empty();
      }
      throw message.contains(INCOMPLETE) ? new OutageException(message, e) : e;
    }
    Batch changed = Batches.collect(rows -> jobs.read(done, rows));
    return Optional.of(new Work(changed.vector(0).getLong(0), done.work().bytesBilled()));
  }
}
