package dev.accrue.engine.materialize;

import com.google.common.base.Splitter;
import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.type.Capability;
import dev.accrue.compiler.yaml.Mapping;
import dev.accrue.warehouse.Definition;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.TableInfo;
import dev.accrue.warehouse.Work;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Refreshes a materialized view, or makes it again if its definition has changed. */
record MaterializedViews(Build build) {
  private static final String FORMAT = "1";

  /** BigQuery takes this option only when it creates a view. */
  private static final String NON_INCREMENTAL = "allow_non_incremental_definition";

  private static final List<String> OPTIONS =
      List.of(
          "enable_refresh",
          "refresh_interval_minutes",
          "max_staleness",
          NON_INCREMENTAL,
          "auto_refresh",
          "backup");

  static Map<String, Object> options(Mapping config) {
    return new TreeMap<>(
        Maps.filterEntries(
            config, entry -> OPTIONS.contains(entry.getKey()) && entry.getValue() != null));
  }

  Work update(boolean fullRefresh) {
    Node model = build.model();
    Mapping config = model.config().values();
    String onChange =
        config.choice("on_configuration_change", "apply", List.of("apply", "continue", "fail"));
    Definition.MaterializedView view = (Definition.MaterializedView) build.definition();
    // Warehouses rewrite a view's text, so what it was made from is kept in the ledger.
    Ledger ledger = build.warehouse().ledger(build.workspace().controlSchema());
    Ledger.Entry entry = ledger.create("view_" + DerivedNames.hash(model.table().toString()), "");
    Made now = Made.of(view, config);
    TableInfo.Kind kind =
        build.dialect().has(Capability.MATERIALIZED_VIEWS)
            ? TableInfo.Kind.MATERIALIZED_VIEW
            : TableInfo.Kind.TABLE;
    Made before =
        fullRefresh || build.existing().filter(found -> found.kind() == kind).isEmpty()
            ? null
            : Made.read(entry.state());
    if (before != null
        && !onChange.equals("apply")
        && !(before.layout.equals(now.layout) && before.options.equals(now.options))) {
      Diagnostic changed =
          new Diagnostic(
              "the configuration of "
                  + model
                  + " has changed, and on_configuration_change is '"
                  + onChange
                  + "'",
              config.location("on_configuration_change"),
              "run with --full-refresh to apply it");
      if (onChange.equals("fail")) {
        throw new AccrueException(ErrorCode.TABLE_MISMATCH, changed, null);
      }
      build.workspace().reporter().warn(changed);
      return Work.NONE;
    }
    Work work;
    if (before != null && before.select.equals(now.select) && before.layout.equals(now.layout)) {
      build.log().statement("refresh materialized view " + build.dialect().quote(model.table()));
      work = build.warehouse().refresh(model.table(), view);
    } else {
      work = build.replace(model.table(), view);
    }
    ledger.move(entry, String.join(" ", FORMAT, now.select, now.layout, now.options));
    return work;
  }

  /** Hashes of what a view was made from. */
  private record Made(String select, String layout, String options) {
    static Made of(Definition.MaterializedView view, Mapping config) {
      return new Made(
          DerivedNames.hash(view.select()),
          DerivedNames.hash(
              view.layout()
                  + " "
                  + config.get("indexes")
                  + (config.flag(NON_INCREMENTAL, false) ? " whole" : "")),
          DerivedNames.hash(view.options().toString()));
    }

    static @Nullable Made read(String state) {
      List<String> parts = Splitter.on(' ').splitToList(state);
      return parts.get(0).equals(FORMAT)
          ? new Made(parts.get(1), parts.get(2), parts.get(3))
          : null;
    }
  }
}
