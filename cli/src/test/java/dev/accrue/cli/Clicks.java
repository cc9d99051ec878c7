package dev.accrue.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.schemas.TestKafka;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * A project with one topic of JSON events, a rollup of it and a job below, on the shared broker.
 */
public record Clicks(Cli cli, String topic) {
  public static Clicks in(Path directory) throws IOException {
    String topic = TestKafka.shared().createTopic("clicks", 1);
    Cli cli =
        Cli.inNewProject(directory)
            .onSharedKafka()
            .write(
                "models/properties.yml",
                """
                sources:
                  - name: app
                    tables:
                      - name: clicks
                        meta: {accrue: {topic: %s, format: json}}
                        columns: [{name: page, data_type: text}, {name: seconds, data_type: bigint}]
                models:
                  - name: pages
                    description: "Clicks **by** page's </script><img src=x onerror=document.title=1>"
                    columns: [{name: page, description: The path., data_tests: [unique]}]
                """
                    .formatted(topic))
            .write(
                "models/pages.sql",
                "{{ config(materialized='table') }}\nselect page, count(*) as n from {{ source('app', 'clicks') }} group by page")
            .write(
                "models/ranked.sql",
                "{{ config(materialized='table') }}\nselect page, rank() over (order by n desc) as place from {{ ref('pages') }}");
    return new Clicks(cli, topic);
  }

  public void send(String... events) {
    TestKafka.shared()
        .send(topic, 0, Stream.of(events).map(event -> event.getBytes(UTF_8)).toList());
  }

  public static String on(String page) {
    return "{\"page\": \"" + page + "\", \"seconds\": 1}";
  }
}
