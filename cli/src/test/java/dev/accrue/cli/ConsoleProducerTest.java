package dev.accrue.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.Containers;
import dev.accrue.schemas.ConfluentContainers;
import dev.accrue.schemas.TestKafka;
import java.nio.file.Path;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

@EnabledIfSystemProperty(named = Containers.PROPERTY, matches = "true")
class ConsoleProducerTest {
  @Test
  void eventsFromConfluentsSerializerAndFromProduceCountTogether(@TempDir Path directory)
      throws Exception {
    String topic = TestKafka.shared().createTopic("console", 2);
    Schema schema =
        SchemaBuilder.record("Click")
            .fields()
            .requiredString("page")
            .optionalLong("seconds")
            .endRecord();
    ConfluentContainers.shared()
        .produceWithConsole(
            topic,
            schema,
            List.of(
                "{\"page\": \"home\", \"seconds\": {\"long\": 5}}",
                "{\"page\": \"help\", \"seconds\": null}"));
    Cli cli =
        Cli.inNewProject(directory)
            .onSharedKafka()
            .write(
                "models/sources.yml",
                "sources: [{name: app, tables: [{name: clicks, meta: {accrue: {topic: "
                    + topic
                    + "}}}]}]")
            .write(
                "models/pages.sql",
                "{{ config(materialized='table') }} select page, sum(seconds) as seconds from {{ source('app', 'clicks') }} group by page")
            .write("more.csv", "page,seconds\nhome,2\n");

    cli.ok("produce", "app.clicks", "more.csv");
    cli.ok("stream", "--until-idle");

    assertThat(cli.rows("select * from {{ ref('pages') }}"))
        .containsExactlyInAnyOrder("home,7", "help,");
  }
}
