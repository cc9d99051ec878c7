package dev.accrue.engine.land;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.engine.generation.Offsets;
import dev.accrue.engine.topic.Topics;
import dev.accrue.engine.workspace.TestWorkspace;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchemaVerdictsTest {
  private final AtomicLong topicEnd = new AtomicLong(10);
  private TestWorkspace project;
  private SchemaVerdicts fold;
  private SchemaVerdicts lander;

  @BeforeEach
  void open(@TempDir Path directory) {
    project = TestWorkspace.in(directory);
    fold = reader();
    lander = reader();
  }

  @AfterEach
  void close() {
    project.close();
  }

  @Test
  void anIdThatTheRegistryLearnsLaterStaysUnknownForTheEventsBefore() {
    assertThat(fold.isDeadLetter("7", () -> false, 0, 3)).isTrue();
    topicEnd.set(20);
    assertThat(lander.isDeadLetter("7", () -> true, 0, 3)).isTrue();
    assertThat(lander.isDeadLetter("7", () -> true, 0, 15)).isFalse();
    assertThat(fold.isDeadLetter("7", () -> true, 0, 15)).isFalse();
  }

  @Test
  void anIdThatOneReaderHasCountedIsKnownThoughAFollowerLags() {
    assertThat(lander.isDeadLetter("7", () -> true, 0, 3)).isFalse();
    assertThat(fold.isDeadLetter("7", () -> false, 0, 3)).isFalse();
  }

  private SchemaVerdicts reader() {
    return new SchemaVerdicts(
        project.workspace().control().entry("schemas", SchemaVerdicts.Stored.class),
        () -> new Topics.Topic("events", "id", List.of(new TopicPartition("events", 0))),
        topic -> new Offsets(Map.of(0, topicEnd.get())));
  }
}
