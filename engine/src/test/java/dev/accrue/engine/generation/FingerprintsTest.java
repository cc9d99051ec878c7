package dev.accrue.engine.generation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.rollup.Family;
import dev.accrue.engine.workspace.TestWorkspace;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FingerprintsTest {
  private static final String MODEL =
      "{{ config(materialized='table'%s) }} select upper(name) as name, count(*) as n from {{ source('%s', 'e') }} %s group by 1";

  @TempDir Path directory;

  @Test
  void whatChangesNoRowChangesNoFingerprint() {
    Family plain = family("", "shop", "");
    Family pinned = family(", meta={'accrue': {'job': 'merge'}}", "renamed", "/* a comment */");
    assertThat(pinned).isNotEqualTo(plain);
    assertThat(Fingerprints.of(pinned)).isEqualTo(Fingerprints.of(plain));
    assertThat(Fingerprints.of(family("", "shop", "where name <> ''")))
        .isNotEqualTo(Fingerprints.of(plain));
  }

  @Test
  void aCorrectedFunctionChangesTheFingerprintsOfThoseThatCallIt() {
    Family family = family("", "shop", "");
    String released = Fingerprints.of(family, function -> 0);
    assertThat(Fingerprints.of(family, function -> function.equals("upper") ? 1 : 0))
        .isNotEqualTo(released);
    assertThat(Fingerprints.of(family, function -> function.equals("lower") ? 1 : 0))
        .isEqualTo(released);
  }

  private Family family(String config, String source, String filter) {
    try (TestWorkspace project = TestWorkspace.in(directory)) {
      project.write("models/m.sql", MODEL.formatted(config, source, filter));
      project.write(
          "models/s.yml",
          "sources: [{name: "
              + source
              + ", schema: raw, tables: [{name: e, columns: [{name: name, data_type: text}], meta: {accrue: {topic: e, format: json}}}]}]");
      return project.workspace().compiled().families().get(0);
    }
  }
}
