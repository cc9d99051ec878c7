package dev.accrue.cli.web;

import com.google.common.collect.Maps;
import dev.accrue.cli.console.ExplanationText;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.Column;
import dev.accrue.engine.explain.Explanation;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.TableInfo;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the page says about a project. Nodes come parents first. */
record ProjectDescription(
    String name,
    String dialect,
    String target,
    boolean live,
    @Nullable String page,
    List<Entry> nodes) {
  /** A model, source, seed or snapshot. {@code place} is one of those that page.js explains. */
  record Entry(
      String id,
      String name,
      String kind,
      String place,
      @Nullable String materialization,
      @Nullable String table,
      String file,
      String description,
      List<Field> columns,
      List<String> tests,
      List<String> parents,
      @Nullable String code,
      @Nullable String compiled,
      List<ExplanationText.Fact> explanation) {}

  record Field(String name, @Nullable String type, String description, List<String> tests) {}

  static ProjectDescription of(Workspace workspace, @Nullable String liveId) {
    Project project = workspace.project();
    Map<String, Explanation> models =
        Maps.uniqueIndex(Explanation.of(workspace), Explanation::model);
    return new ProjectDescription(
        project.name(),
        project.dialect().adapterType(),
        project.target().toString(),
        liveId != null,
        liveId,
        project.nodes().stream()
            .filter(node -> !node.kind().isTest() && node.kind() != Node.Kind.ANALYSIS)
            .map(node -> entry(workspace, node, models.get(node.name())))
            .toList());
  }

  private static Entry entry(Workspace workspace, Node node, @Nullable Explanation explanation) {
    Project project = workspace.project();
    boolean isModel = node.kind() == Node.Kind.MODEL;

    List<Node> tests =
        project.children(node).stream().filter(child -> child.kind().isTest()).toList();
    return new Entry(
        node.id(),
        node.name(),
        node.kind().resourceType(),
        explanation != null ? explanation.runsIn() : isStreamed(node) ? "topic" : "input",
        isModel ? node.config().values().text("materialized", "view") : node.kind().resourceType(),
        node.isEphemeral() ? null : node.table().toString(),
        node.location().file(),
        node.description(),
        fields(workspace, node, tests),
        testsOf(node, null, tests),
        node.parents(),
        node.kind() == Node.Kind.SOURCE || node.kind() == Node.Kind.SEED ? null : node.code(),
        isModel
            ? ifKnown(
                    () ->
                        workspace
                            .compiled()
                            .targetSql(project.render(node, false, workspace.templateAccess())))
                .orElse(null)
            : null,
        explanation == null ? List.of() : ExplanationText.facts(explanation));
  }

  private static boolean isStreamed(Node node) {
    return node.kind() == Node.Kind.SOURCE && !node.config().accrue().isEmpty();
  }

  /** The table's columns with what YAML says of them, and then those that only YAML has. */
  private static List<Field> fields(Workspace workspace, Node node, List<Node> tests) {
    Map<String, Node.DeclaredColumn> declared = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    node.columns().forEach(column -> declared.put(column.name(), column));
    List<Field> fields = new ArrayList<>();
    for (Column column : columns(workspace, node)) {
      Node.DeclaredColumn known = declared.remove(column.name());
      String type =
          ifKnown(() -> TypeNames.write(workspace.project().dialect(), column.type())).orElse(null);
      fields.add(
          new Field(
              column.name(),
              type,
              known == null ? "" : known.description(),
              testsOf(node, column.name(), tests)));
    }
    node.columns().stream()
        .filter(column -> declared.containsKey(column.name()))
        .forEach(
            column ->
                fields.add(
                    new Field(
                        column.name(),
                        column.dataType(),
                        column.description(),
                        testsOf(node, column.name(), tests))));
    return fields;
  }

  private static List<Column> columns(Workspace workspace, Node node) {
    Optional<List<Column>> planned = Optional.empty();
    if (isStreamed(node)) {
      planned = ifKnown(() -> workspace.compiled().source(node.name()).columns());
    } else if (node.kind() == Node.Kind.MODEL) {
      planned = ifKnown(() -> workspace.compiled().columns(node.name()));
    } else if (node.kind() == Node.Kind.SEED) {
      planned = ifKnown(() -> workspace.templateAccess().seedColumns(node)).flatMap(found -> found);
    }
    return planned
        .or(
            () ->
                ifKnown(() -> workspace.warehouse().describe(node.table()))
                    .flatMap(table -> table.map(TableInfo::columns)))
        .orElse(List.of());
  }

  /** The tests of one column, or with none named, those of the table as a whole. */
  private static List<String> testsOf(Node node, @Nullable String column, List<Node> tests) {
    List<String> names = new ArrayList<>();
    for (Node test : tests) {
      Node.Check check = test.check();
      if (check == null) {
        if (column == null) {
          names.add(test.name());
        }
      } else if (check.attachedTo().equals(node.id())
          && (column == null ? check.column() == null : column.equalsIgnoreCase(check.column()))) {
        names.add(check.test());
      }
    }
    return names;
  }

  /** A model whose inputs haven't been built yet still gets its page. */
  private static <T> Optional<T> ifKnown(Supplier<T> fact) {
    try {
      return Optional.of(fact.get());
    } catch (AccrueException unknown) {
      return Optional.empty();
    }
  }
}
