package dev.accrue.compiler.model;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.WarehouseAccess;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The warehouse as one model's template sees it while the model is planned: the tables above it
 * have the columns that they will have once built. So a plan is the same on an empty warehouse.
 */
final class PlannedTables implements WarehouseAccess {
  private static final Pattern CLOCK =
      Pattern.compile(
          "(?i)\\b(?:current_(?:date|time)\\w*|localtime\\w*|sysdate|(?:now|getdate|today)\\s*\\()");

  private final ModelPlans plans;
  private final WarehouseAccess real;
  private final Node model;
  private final Supplier<Set<Node>> above;
  private boolean queriedEvents;
  private boolean queriedClock;
  private @Nullable Node unbuilt;

  PlannedTables(ModelPlans plans, WarehouseAccess real, Node model) {
    this.plans = plans;
    this.real = real;
    this.model = model;
    above = Suppliers.memoize(() -> plans.project().upstream(plans.project().parents(model)));
  }

  /** Whether the template has run a query of rows that events change. */
  boolean queriedEvents() {
    return queriedEvents;
  }

  boolean queriedClock() {
    return queriedClock;
  }

  /** The table whose absence has made a query fail. */
  Optional<Node> unbuilt() {
    return Optional.ofNullable(unbuilt);
  }

  @Override
  public Optional<Existing> describe(TableName name) {
    return plans
        .project()
        .nodeOf(name)
        .filter(node -> above.get().contains(node) && !node.isEphemeral())
        .flatMap(this::onceBuilt)
        .or(() -> real.describe(name));
  }

  private Optional<Existing> onceBuilt(Node node) {
    // A hook can add a column.
    Optional<Existing> built =
        node.config().values().list("post_hook").isEmpty()
            ? Optional.empty()
            : real.describe(node.table());
    String type =
        switch (node.config().materialization()) {
          case VIEW -> "view";
          case MATERIALIZED_VIEW -> "materialized_view";
          default -> "table";
        };
    return built.or(
        () ->
            switch (node.kind()) {
              case MODEL -> plans.plan(node).map(plan -> new Existing(type, plan.columns()));
              case SEED -> plans.seedColumns(node).map(columns -> new Existing(type, columns));
              default -> Optional.empty();
            });
  }

  @Override
  public Batch query(SqlText sql, Dialect writtenIn) {
    String text = sql.text().toLowerCase(Locale.ROOT);
    for (Node node : above.get()) {
      if (!node.isEphemeral()
          && mentions(text, node.shownTable().name())
          && mentions(text, node.shownTable().schema())) {
        boolean isStreamed = StreamedSources.isStreamed(node);
        queriedEvents |= isStreamed || plans.belowStream().contains(node);
        boolean canBeBuilt = node.kind() == Node.Kind.MODEL || node.kind() == Node.Kind.SEED;
        if (canBeBuilt && !real.exists(node.table())) {
          unbuilt = node;
          throw new AccrueException(
                  ErrorCode.MISSING_INPUT,
                  model.location(),
                  "the template of " + model + " queries " + node + ", which isn't built yet")
              .withHelp("`accrue explain` builds it, as do `stream` and `build`");
        }
      }
    }
    queriedClock |= CLOCK.matcher(text).find();
    return real.query(sql, writtenIn);
  }

  private static boolean mentions(String lowerCaseSql, String name) {
    String word = name.toLowerCase(Locale.ROOT);
    return lowerCaseSql.contains(word)
        && Pattern.compile("(?<!\\w)" + Pattern.quote(word) + "(?!\\w)")
            .matcher(lowerCaseSql)
            .find();
  }

  @Override
  public List<TableName> list(String schema) {
    return real.list(schema);
  }

  @Override
  public void print(String line) {
    real.print(line);
  }

  @Override
  public void warn(Diagnostic warning) {
    real.warn(warning);
  }
}
