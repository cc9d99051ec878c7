package dev.accrue.topology.stream;

import dev.accrue.topology.Orders;
import dev.accrue.topology.Sale;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rows pass from step to step through the real shuffle topic, between two instances. */
class StepsStreamTest {
  @Test
  void stepsGoOnWhileInstancesComeAndGo(@TempDir Path directory) {
    List<Sale> versions = Orders.random(new Random(1), 900, 200, 12);
    try (Generation generation = new Generation(Orders.family(null), directory)) {
      generation.create(Map.of());
      FamilyStream first = generation.start();
      generation.send(0, versions.subList(0, 300));
      Orders.assertMatches(generation.awaitOffset(0, 300), versions.subList(0, 300));

      generation.start(generation.settings("b", Map.of()), Sale::decoder);
      generation.send(1, versions.subList(300, 600));
      first.close();
      generation.send(0, versions.subList(600, 900));
      generation.awaitOffset(1, 300);
      Orders.assertMatches(generation.awaitOffset(0, 600), versions);
    }
  }
}
