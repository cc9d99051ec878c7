package dev.accrue.warehouse.bigquery;

import com.google.api.services.bigquery.model.Table;
import dev.accrue.compiler.type.TableName;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The {@code NAME_live} views, which lay revealed rows over their tables. */
final class LiveViews {
  private static final Logger LOG = LoggerFactory.getLogger(LiveViews.class);
  private static final String OURS = "The table with the changes that Accrue has not yet applied";
  private static final String STAGE_OF = "Rows staged by Accrue for ";
  private static final Pattern STAGED_TABLE =
      Pattern.compile(STAGE_OF + "(.+)\\.([^.]+)\\.([^.]+)");

  private LiveViews() {}

  /** The description of a staging table, by which {@link #detach} finds its view. */
  static String describeStage(TableName qualifiedTable) {
    return STAGE_OF + qualifiedTable;
  }

  /** Makes the table's live view this query, unless the name is somebody else's. */
  static void define(BigQueryWarehouse warehouse, TableName table, String select) {
    TableName view = nameOf(table);
    Optional<Table> old = warehouse.rest().table(view);
    if (old.isPresent() && !isOurs(old.get())) {
      LOG.warn("{} has no live view, because {} is taken", table, view);
    } else if (old.isEmpty() || !old.get().getView().getQuery().equals(select)) {
      String create = create(warehouse.rest(), view, select);
      warehouse.rest().keepingGrants(view, () -> warehouse.execute(create));
    }
  }

  /** The statement that has the table's live view show just the table, if it shows more. */
  static Optional<String> reset(Rest rest, TableName table) {
    return reads(rest, table, "_accrue_stage_")
        ? Optional.of(create(rest, nameOf(table), "select * from " + rest.quote(table)))
        : Optional.empty();
  }

  private static String create(Rest rest, TableName view, String select) {
    return "create or replace view %s options (description = '%s') as\n%s"
        .formatted(rest.quote(view), OURS, select);
  }

  /** Frees a staging table from the view that reads it, if one does. */
  static void detach(BigQueryWarehouse warehouse, TableName stage) {
    warehouse
        .rest()
        .table(stage)
        .map(Table::getDescription)
        .map(STAGED_TABLE::matcher)
        .filter(Matcher::matches)
        .map(parts -> new TableName(parts.group(1), parts.group(2), parts.group(3)))
        .ifPresent(table -> resetIfItReads(warehouse, table, stage.name()));
  }

  private static void resetIfItReads(BigQueryWarehouse warehouse, TableName table, String stage) {
    Rest rest = warehouse.rest();
    if (!reads(rest, table, stage)) {
      return;
    }
    if (rest.table(table).isPresent()) {
      define(warehouse, table, "select * from " + rest.quote(table));
    } else {
      rest.delete(nameOf(table));
    }
  }

  private static boolean reads(Rest rest, TableName table, String stage) {
    return rest.table(nameOf(table))
        .filter(view -> isOurs(view) && view.getView().getQuery().contains(stage))
        .isPresent();
  }

  private static boolean isOurs(Table view) {
    return view.getView() != null && OURS.equals(view.getDescription());
  }

  static TableName nameOf(TableName table) {
    return table.sibling(table.name() + "_live");
  }
}
