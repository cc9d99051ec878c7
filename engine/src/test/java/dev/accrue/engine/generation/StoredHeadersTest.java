package dev.accrue.engine.generation;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.junit.jupiter.api.Test;

/** Also holds Kafka's internal class for headers to what a dead letter needs of it. */
class StoredHeadersTest {
  @Test
  void headersKeepTheirOrderRepeatsAndNulls() {
    byte[] stored = "[[\"b\",\"AQ==\"],[\"a\",null],[\"b\",\"\"]]".getBytes(UTF_8);
    Headers headers = StoredHeaders.read(stored);
    assertThat(headers)
        .extracting(Header::key, Header::value)
        .containsExactly(tuple("b", new byte[] {1}), tuple("a", null), tuple("b", new byte[0]));
    assertThat(headers.lastHeader("b").value()).isEmpty();
    assertThat(StoredHeaders.write(headers)).isEqualTo(stored);
  }

  @Test
  void noHeadersAreStoredAsNull() {
    assertThat(StoredHeaders.read(null)).isEmpty();
    assertThat(StoredHeaders.write(StoredHeaders.read(null))).isNull();
  }
}
