package dev.accrue.engine.land;

import static java.util.stream.Collectors.joining;

import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Layout;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.type.TableSpec;
import dev.accrue.engine.stream.Visits;
import dev.accrue.engine.stream.Visits.Visit;
import dev.accrue.schemas.TestKafka;
import dev.accrue.warehouse.Warehouse;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Stands for Kafka Connect: it writes a topic's records to a table, when the test tells it to. */
final class Loader {
  record Row(int partition, long offset, Visit visit) {}

  private final Visits visits;
  private final String table;
  private final List<Row> unloaded = new ArrayList<>();
  private final long[] ends = new long[Visits.PARTITIONS];

  Loader(Visits visits) {
    this.visits = visits;
    Warehouse warehouse = visits.workspace().warehouse();
    TableName name = visits.workspace().project().node("site.visits").shownTable();
    table = warehouse.dialect().quote(name);
    warehouse.create(
        new TableSpec(
            name,
            List.of(
                new Column("part", SqlType.INT64),
                new Column("pos", SqlType.INT64),
                new Column("visitor", SqlType.INT64),
                new Column("seen", SqlType.TIMESTAMP),
                new Column("pages", SqlType.INT32),
                new Column("loaded_by", SqlType.STRING)),
            Layout.NONE));
  }

  /** Sends events, to the partitions in turn. */
  List<Row> send(int count) {
    List<Row> rows = new ArrayList<>();
    for (Visit visit : visits.invent(count)) {
      int partition = rows.size() % Visits.PARTITIONS;
      rows.add(new Row(partition, ends[partition]++, visit));
    }
    TestKafka.shared()
        .send(
            rows.stream()
                .map(
                    row ->
                        record(
                            row.partition,
                            "{\"visitor\": %s, \"seen\": \"%sT12:00:00Z\", \"pages\": %s}"
                                .formatted(
                                    row.visit.visitor(), row.visit.day(), row.visit.pages())))
                .toList());
    rows.forEach(row -> visits.sent.add(row.visit));
    unloaded.addAll(rows);
    return rows;
  }

  /** Sends what Accrue takes for no event, and the loader for one. */
  void sendInvalid() {
    TestKafka.shared().send(List.of(record(0, "{\"visitor\": \"nobody\"}")));
    unloaded.add(new Row(0, ends[0]++, new Visit(-1, LocalDate.of(2024, 1, 1), 1)));
  }

  private ProducerRecord<byte[], byte[]> record(int partition, String json) {
    return new ProducerRecord<>(
        visits.topic(), partition, null, json.getBytes(StandardCharsets.UTF_8));
  }

  /** Loads all that it lacks but the last so many, and returns them. */
  List<Row> loadAllBut(int lag) {
    List<Row> due = List.copyOf(unloaded.subList(0, unloaded.size() - lag));
    unloaded.removeAll(due);
    write(due);
    return due;
  }

  void skip(Row row) {
    unloaded.remove(row);
  }

  void write(List<Row> rows) {
    visits
        .workspace()
        .warehouse()
        .execute(
            rows.stream()
                .map(
                    row ->
                        "(%s, %s, %s, '%s 12:00:00+00', %s, 'connect')"
                            .formatted(
                                row.partition,
                                row.offset,
                                row.visit.visitor(),
                                row.visit.day(),
                                row.visit.pages()))
                .collect(
                    joining(
                        ", ",
                        "insert into "
                            + table
                            + " (part, pos, visitor, seen, pages, loaded_by) values ",
                        "")));
  }
}
