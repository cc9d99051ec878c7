package dev.accrue.compiler.project;

import dev.accrue.compiler.context.Relation;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.jinja.Template;
import dev.accrue.compiler.python.Values;
import dev.accrue.compiler.yaml.Mapping;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Notes the {@code config()} and {@code ref()} calls that templates make while a project is read.
 */
final class Discovery implements NodeContext.Surroundings {
  private final Setup setup;
  private final List<Mapping> configs = new ArrayList<>();
  private final List<Reference> references = new ArrayList<>();
  private boolean takesConfig = true;

  Discovery(Setup setup) {
    this.setup = setup;
  }

  NodeContext context(Node node, boolean incremental) {
    return new NodeContext(setup, this, node, setup.dialect, incremental, WarehouseAccess.NONE);
  }

  /** Finds the references that only an incremental run makes, so that they order the run too. */
  void tryIncremental(Node node, Template template) {
    takesConfig = false;
    int known = references.size();
    try {
      context(node, true).body(template);
    } catch (AccrueException needsTheWarehouse) {
      // dbt never parses this branch, so it may rely on a query's result. A run reports real
      // faults.
      references.subList(known, references.size()).clear();
    }
  }

  List<Mapping> configs() {
    return configs;
  }

  List<Reference> references() {
    return references;
  }

  @Override
  public boolean executes() {
    return false;
  }

  @Override
  public Invocation invocation() {
    return setup.loading;
  }

  @Override
  public InstantSource clock() {
    return InstantSource.system();
  }

  @Override
  public Relation resolve(Reference reference, Relation blank) {
    references.add(reference);
    return blank.named(
        setup.naming.table(null, setup.profile.target().schema(), reference.name()), null);
  }

  @Override
  public void configure(Mapping settings) {
    if (takesConfig) {
      configs.add(settings);
    }
  }

  @Override
  public Map<Object, Object> graph() {
    return Values.dict();
  }
}
