package dev.accrue.benchmarks.workload;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;

/** Seeded events, a project that rolls them up, and the tables that must come of it. */
public interface Workload {
  /**
   * A table, whose key columns come first.
   *
   * @param key a letter for each key column, as the peers write it: L for a long, I for an int, S
   *     for text
   * @param values likewise for the other columns
   */
  record Table(String name, String key, String values, Digest expected) {}

  /** The source's name, and its topic in the project's files. */
  String source();

  /** What the peers call their job for it. */
  default String peerJob() {
    return source();
  }

  int events();

  /** Gives each event's key and value. */
  void generate(int schemaId, BiConsumer<byte[], byte[]> events);

  /** The project to copy, within the repository. */
  String project();

  /** Changes the copy. */
  default void adapt(Path project) throws IOException {}

  List<Table> tables();
}
