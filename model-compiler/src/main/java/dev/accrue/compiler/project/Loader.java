package dev.accrue.compiler.project;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads every package, and links the drafts into a graph. */
final class Loader {
  private final Setup setup;

  Loader(ProjectOptions options) {
    setup = new Setup(options);
  }

  Project load() {
    Configs configs = new Configs(setup);
    Drafting drafting = new Drafting(setup, configs);
    Map<String, String> docs = Properties.docs(setup);
    List<Draft> drafts = new ArrayList<>();
    for (DbtPackage owner : setup.packages()) {
      drafts.addAll(new NodeFiles(owner, drafting, new Properties(setup, owner, docs)).read());
    }
    Graph graph = new Graph(drafts, setup.root().name(), setup.warnings::add);
    setup.warnings.addAll(configs.warnings());
    return new LoadedProject(setup, graph, Invocation::now);
  }
}
