package dev.accrue.engine.materialize;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.project.NodeConfig;
import dev.accrue.compiler.type.Column;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** A table's columns, found whatever the letter case. */
record Columns(List<Column> all) {
  Optional<Column> find(String name) {
    return all.stream()
        .filter(column -> column.name().equalsIgnoreCase(name))
        .max(Comparator.comparing(column -> column.name().equals(name)));
  }

  /** The column that a setting names. */
  Column require(String name, NodeConfig config, String key) {
    return find(name)
        .orElseThrow(
            () ->
                new AccrueException(
                        ErrorCode.MODEL_SETTINGS,
                        config.values().location(key),
                        key + " names '" + name + "', which is no column of the model")
                    .withHelp(Suggestions.didYouMean(name, Lists.transform(all, Column::name))));
  }

  /** Those that the other table lacks. */
  List<Column> missingFrom(Columns other) {
    return all.stream().filter(column -> other.find(column.name()).isEmpty()).toList();
  }
}
