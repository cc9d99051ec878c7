package dev.accrue.engine.lifecycle;

import com.google.common.collect.Sets;
import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.type.TableName;
import dev.accrue.engine.generation.Fingerprints;
import dev.accrue.engine.generation.LedgerState;
import dev.accrue.engine.generation.PlannedFamily;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What one state of a project's files asks of the stream.
 *
 * @param otherTables the tables of its nodes that are no rollups
 */
public record ProjectVersion(
    String fingerprint,
    List<PlannedFamily> families,
    Set<TableName> streamedTables,
    Set<TableName> otherTables) {
  public static ProjectVersion of(Project project, CompiledProject compiled) {
    return of(
        Fingerprints.of(compiled),
        PlannedFamily.allOf(compiled),
        project.nodes().stream().map(Node::table).collect(Collectors.toSet()));
  }

  public static ProjectVersion of(
      String fingerprint, List<PlannedFamily> families, Set<TableName> allTables) {
    Set<TableName> streamed =
        families.stream().flatMap(family -> family.tables().stream()).collect(Collectors.toSet());
    return new ProjectVersion(
        fingerprint, families, streamed, Set.copyOf(Sets.difference(allTables, streamed)));
  }

  /** Whether this is the version that the instances are to run. */
  public boolean isDeployed(LedgerState ledger) {
    return fingerprint.equals(ledger.roster().version());
  }

  /** Whether none of the family's tables streams any more, or one has become another writer's. */
  public boolean drops(PlannedFamily family) {
    return Collections.disjoint(streamedTables, family.tables())
        || !Collections.disjoint(otherTables, family.tables());
  }

  /** A table that a generation has, and that a job of this version would write too. */
  public Optional<TableName> contestedTable(LedgerState ledger) {
    return ledger.tables().stream()
        .filter(
            table ->
                otherTables.contains(table)
                    && ledger.familiesOf(table).stream().anyMatch(family -> !family.isReleased()))
        .findFirst();
  }
}
