package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.yaml.Mapping;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * One version of a model.
 *
 * @param properties the model's entry as it applies to this version
 * @param layers its configuration in YAML, weakest first
 */
record Version(
    String model, String number, boolean isLatest, Mapping properties, List<Mapping> layers) {
  /** The versions that these entries declare, by the name of the file that may define each. */
  static Map<String, Version> byFile(List<Properties.Entry> entries, Set<String> files) {
    Map<String, Version> versions = new HashMap<>();
    for (Properties.Entry entry : entries) {
      Mapping model = entry.values();
      String name = model.requiredText("name");
      List<Mapping> declared = model.mappings("versions");
      String highest =
          declared.stream()
              .map(version -> version.requiredText("v"))
              .max(Comparator.comparing(String::length).thenComparing(Comparator.naturalOrder()))
              .orElse("");
      String latest = model.text("latest_version", highest);
      for (Mapping version : declared) {
        String number = version.requiredText("v");
        String file = version.text("defined_in", name + "_v" + number);
        file = !files.contains(file) && number.equals(latest) ? name : file;
        if (!files.contains(file)) {
          throw new AccrueException(
              ErrorCode.PROJECT, version.location(), "this version has no file " + file + ".sql");
        }
        Mapping.Builder merged = model.toBuilder().putAll(version);
        merged.put("columns", columns(model, version), version.location());
        merged.put("latest_version", latest, model.location());
        List<Mapping> layers = new ArrayList<>(Properties.configLayers(model));
        layers.addAll(Properties.configLayers(version));
        versions.put(
            file, new Version(name, number, number.equals(latest), merged.build(), layers));
      }
    }
    return versions;
  }

  /** The model's columns that the version includes, then its own. */
  private static List<Mapping> columns(Mapping model, Mapping version) {
    Map<String, Mapping> columns = new LinkedHashMap<>();
    model.mappings("columns").forEach(column -> columns.put(column.requiredText("name"), column));
    for (Mapping column : version.mappings("columns")) {
      if (!column.containsKey("name")) {
        List<String> included = column.texts("include");
        if (!included.equals(List.of("all")) && !included.equals(List.of("*"))) {
          columns.keySet().retainAll(included);
        }
        column.texts("exclude").forEach(columns::remove);
      }
    }
    version.mappings("columns").stream()
        .filter(column -> column.containsKey("name"))
        .forEach(column -> columns.put(column.requiredText("name"), column));
    return List.copyOf(columns.values());
  }
}
