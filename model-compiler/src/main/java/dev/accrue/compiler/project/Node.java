package dev.accrue.compiler.project;

import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.yaml.Mapping;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * An enabled member of the project's graph. Two nodes are equal if their ids are.
 *
 * @param id dbt's unique id, such as {@code model.shop.orders}
 * @param name unique among the nodes that {@code ref()} can name; {@code source.table} for a
 *     source, {@code name.v2} for a model's version that isn't its latest
 * @param fqn the package, the folders and the name, which selection and config match against
 * @param location its file, relative to the project, and its line if it is declared in YAML
 * @param table what {@code ref()} or {@code source()} gives for it
 * @param columns those that YAML declares
 * @param parents the ids of the nodes that it refers to
 * @param code its file's text
 * @param properties its entry in a YAML file
 * @param check set for a generic test
 * @param external set for a source with {@code land: external}
 */
public record Node(
    String id,
    Kind kind,
    String packageName,
    String name,
    List<String> fqn,
    Location location,
    TableName table,
    NodeConfig config,
    String description,
    List<DeclaredColumn> columns,
    List<String> parents,
    String code,
    Mapping properties,
    @Nullable Check check,
    @Nullable ExternalTable external) {
  /** What a node is. */
  public enum Kind {
    MODEL,
    SEED,
    SOURCE,
    TEST,
    /** A test of a model's SQL on given rows. Its one parent is that model. */
    UNIT_TEST,
    /** Compiled, never run. */
    ANALYSIS,
    SNAPSHOT,
    /** Never built here; the table that dbt built serves the models below. */
    PYTHON_MODEL;

    public boolean isTest() {
      return this == TEST || this == UNIT_TEST;
    }

    /** dbt's {@code resource_type}. */
    public String resourceType() {
      return (this == PYTHON_MODEL ? MODEL : this).name().toLowerCase(Locale.ROOT);
    }
  }

  /** A column as a YAML file describes it. Its data type is in the project's dialect. */
  public record DeclaredColumn(
      String name, @Nullable String dataType, String description, Mapping properties) {
    public Location location() {
      return properties.location();
    }
  }

  /**
   * A use of a generic test.
   *
   * @param test as written, such as {@code unique} or {@code dbt_utils.at_least_one}
   * @param attachedTo the id of the node whose YAML entry holds it
   */
  public record Check(String test, String attachedTo, @Nullable String column, Mapping arguments) {}

  public Node {
    fqn = List.copyOf(fqn);
    columns = List.copyOf(columns);
    parents = List.copyOf(parents);
  }

  public boolean isEphemeral() {
    return kind == Kind.MODEL && config.materialization() == Materialization.EPHEMERAL;
  }

  /** Whether it is a source that stands for BigQuery's daily tables, such as {@code events_*}. */
  public boolean isWildcard() {
    return kind == Kind.SOURCE
        && config.dialect() == Dialect.BIGQUERY
        && properties.text("identifier", "").endsWith("*");
  }

  Node with(NodeConfig newConfig, TableName newTable) {
    return new Node(
        id,
        kind,
        packageName,
        name,
        fqn,
        location,
        newTable,
        newConfig,
        description,
        columns,
        parents,
        code,
        properties,
        check,
        external);
  }

  /** The table that templates see: the node's own, unless a loader fills another for it. */
  public TableName shownTable() {
    return external == null ? table : external.table();
  }

  Node with(TableName view, ExternalTable loaded) {
    return new Node(
        id,
        kind,
        packageName,
        name,
        fqn,
        location,
        view,
        config,
        description,
        columns,
        parents,
        code,
        properties,
        check,
        loaded);
  }

  Node with(String newName, List<String> newParents) {
    return new Node(
        id,
        kind,
        packageName,
        newName,
        fqn,
        location,
        table,
        config,
        description,
        columns,
        newParents,
        code,
        properties,
        check,
        external);
  }

  Node with(String newId, Check newCheck) {
    return new Node(
        newId,
        kind,
        packageName,
        name,
        fqn,
        location,
        table,
        config,
        description,
        columns,
        parents,
        code,
        properties,
        newCheck,
        external);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Node node && id.equals(node.id);
  }

  @Override
  public int hashCode() {
    return id.hashCode();
  }

  @Override
  public String toString() {
    return name;
  }
}
