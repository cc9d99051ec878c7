package dev.accrue.compiler.project;

import com.google.common.base.Ascii;
import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;

/**
 * The table of a source with {@code land: external}, which something else fills from the topic.
 * Templates see this table. The SQL of models reads the node's own, a view of it without
 * duplicates.
 *
 * @param partitionColumn a column, or the path of a struct's field; and so is {@code offsetColumn}
 */
public record ExternalTable(TableName table, String partitionColumn, String offsetColumn) {
  private static final String VIEW_PREFIX = "_accrue_raw_";

  private static final int LONGEST_STEM = 24;

  /** Whether a source's {@code meta.accrue} asks for one. */
  static boolean isAskedFor(Mapping settings) {
    return "external".equalsIgnoreCase(settings.text("land"));
  }

  /** The defaults are the columns of the raw table that another target lands. */
  static ExternalTable of(TableName table, Mapping settings) {
    if (settings.list("topic").size() > 1 || settings.containsKey("topic_pattern")) {
      throw new AccrueException(
          ErrorCode.PROJECT,
          settings.location("land"),
          "'land: external' takes one topic, as a row's partition and offset don't say which of several it is from");
    }
    return new ExternalTable(
        table,
        settings.text("partition_column", "_kafka_partition"),
        settings.text("offset_column", "_kafka_offset"));
  }

  /** Whether a source's table is such a view. */
  public static boolean isView(TableName table) {
    return table.name().startsWith(VIEW_PREFIX);
  }

  /** A source is known by this name, so another table or other columns start a new history. */
  String viewName(String project) {
    String stem =
        Ascii.truncate(Ascii.toLowerCase(table.name()).replaceAll("\\W", ""), LONGEST_STEM, "");
    return VIEW_PREFIX
        + stem
        + "_"
        + BaseContext.md5(
                String.join("\n", project, table.toString(), partitionColumn, offsetColumn))
            .substring(0, 8);
  }
}
