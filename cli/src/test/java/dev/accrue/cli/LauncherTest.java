package dev.accrue.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.StartsServers;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The repository's launcher, with a script in Maven's place that counts the builds. */
@StartsServers
class LauncherTest {
  private static final String MAVEN =
      """
      #!/bin/sh
      echo "$*" >> builds
      if grep -q broken cli/src/main/Main.java; then echo '[ERROR] Main.java is broken'; exit 1; fi
      bin=cli/target/quick/accrue/accrue-1/bin
      mkdir -p $bin
      printf '#!/bin/sh\\necho "$PWD $# $1"' > $bin/accrue
      chmod +x $bin/accrue
      """;

  @TempDir Path directory;

  private Path repository;

  @BeforeEach
  void layOutRepository() throws IOException {
    directory = directory.toRealPath();
    repository = directory.resolve("a clone");
    Cli.in(repository)
        .write("pom.xml", "")
        .write("cli/pom.xml", "")
        .write("cli/src/main/Main.java", "")
        .write("examples/a/demo.yml", "");
    Files.copy(Cli.ROOT.resolve("accrue"), repository.resolve("accrue"));
    Cli.in(directory).write("bin/mvn", MAVEN);
    Files.setPosixFilePermissions(
        directory.resolve("bin/mvn"), PosixFilePermissions.fromString("rwx------"));
    Files.createSymbolicLink(directory.resolve("bin/accrue"), Path.of("../a clone/accrue"));
  }

  private Process start() throws IOException {
    ProcessBuilder launcher =
        new ProcessBuilder("bin/accrue", "two words").directory(directory.toFile());
    launcher
        .environment()
        .merge("PATH", directory.resolve("bin").toString(), (old, own) -> own + ":" + old);
    return launcher.start();
  }

  private void assertRuns(Process launcher) throws Exception {
    assertThat(launcher.getInputStream().readAllBytes())
        .asString(UTF_8)
        .isEqualTo(directory + " 1 two words\n");
    assertThat(launcher.waitFor()).isZero();
  }

  private List<String> builds() throws IOException {
    return Files.readAllLines(repository.resolve("builds"));
  }

  @Test
  void twoThatStartAtOnceShareOneBuild() throws Exception {
    for (Process launcher : List.of(start(), start())) {
      assertRuns(launcher);
    }
    assertThat(builds()).singleElement().asString().contains("-Dquick");
  }

  @Test
  void buildsAgainOnlyWhenASourceIsNewer() throws Exception {
    assertRuns(start());
    Cli.in(repository).write("examples/a/.accrue/state", "").write("README.md", "");
    assertRuns(start());
    assertThat(builds()).hasSize(1);

    Files.setLastModifiedTime(
        repository.resolve("cli/src/main/Main.java"), FileTime.from(Instant.now().plusSeconds(1)));
    assertRuns(start());
    assertThat(builds()).hasSize(2);
  }

  @Test
  void failedBuildSaysWhyAndLeavesNoLock() throws Exception {
    Cli.in(repository).write("cli/src/main/Main.java", "broken");
    Process failed = start();
    assertThat(failed.getErrorStream().readAllBytes())
        .asString(UTF_8)
        .contains("Main.java is broken");
    assertThat(failed.waitFor()).isEqualTo(2);

    Cli.in(repository).write("cli/src/main/Main.java", "");
    assertRuns(start());
  }

  @Test
  void lockOfAKilledBuildIsTakenOver() throws Exception {
    Process ended = new ProcessBuilder("true").start();
    ended.waitFor();
    Path lock = Files.createDirectories(repository.resolve("target/launcher")).resolve("lock");
    Files.createSymbolicLink(lock, Path.of(Long.toString(ended.pid())));

    assertRuns(start());
  }
}
