package dev.accrue.engine.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.accrue.compiler.type.Dialect;
import dev.accrue.engine.run.RunRequest;
import dev.accrue.engine.verify.Verifier;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Picks and aggregates of changing rows, from Kafka into the stand-ins. */
class CloudStepsTest {
  private static final String HEADER = "id,version,status,total\n";

  @ParameterizedTest
  @EnumSource(names = {"BIGQUERY", "REDSHIFT"})
  void rowsThatARefreshSeededAreTakenBack(Dialect target, @TempDir Path directory)
      throws Exception {
    try (CloudProject shop = new CloudProject("orders", target, directory)) {
      shop.useTopic("changes");
      shop.produce(
          "shop.changes", HEADER + "1,1,placed,10\n2,2,paid,30\n3,1,paid,20\n4,1,lost,5\n");
      shop.catchUp();
      shop.run(RunRequest.Task.RUN, true);
      shop.produce("shop.changes", HEADER + "2,3,placed,10\n2,1,new,1\n4,2,deleted,5\n");
      shop.catchUp();

      assertThat(shop.rows("*", "latest", ""))
          .containsExactlyInAnyOrder(
              List.of(1L, "placed", 10L), List.of(2L, "placed", 10L), List.of(3L, "paid", 20L));
      assertThat(shop.rows("*", "by_status", ""))
          .containsExactlyInAnyOrder(List.of("placed", 2L, 1L, 10L), List.of("paid", 1L, 1L, 20L));
      assertThat(shop.rows("*", "first_status", ""))
          .containsExactlyInAnyOrder(
              List.of(1L, 1L, "placed"),
              List.of(2L, 3L, "new"),
              List.of(3L, 1L, "paid"),
              List.of(4L, 2L, "lost"));
      assertThat(new Verifier(shop.files.workspace(), null).verify(model -> true))
          .hasSize(3)
          .allMatch(verdict -> verdict.unchecked() == null && !verdict.differs());
    }
  }
}
