package dev.accrue.topology.stream;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidSessionTimeoutException;
import org.apache.kafka.common.errors.InvalidTxnTimeoutException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TimeoutException;

/** Tells the failures that pass from those that someone has to mend. */
public final class KafkaFailures {
  /** Refused credentials, permissions and versions are invalid configurations too. */
  private static final List<Class<?>> LASTING =
      List.of(
          ConfigException.class,
          InvalidConfigurationException.class,
          InvalidSessionTimeoutException.class,
          InvalidTxnTimeoutException.class,
          PolicyViolationException.class,
          RecordTooLargeException.class,
          FencedInstanceIdException.class);

  private KafkaFailures() {}

  /** The failure for the user: an {@link OutageException} if trying again may help. */
  public static AccrueException explain(String what, Throwable failure) {
    List<Throwable> causes = new ArrayList<>();
    for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
      if (cause instanceof AccrueException known) {
        return known;
      }
      causes.add(cause);
    }
    Throwable root = causes.get(causes.size() - 1);
    boolean isKafkas = root instanceof KafkaException || root instanceof IOException;
    String reason =
        what
            + (root instanceof TimeoutException ? ": no answer: " : ": ")
            + (isKafkas ? root.getMessage() : root);
    boolean lasts = causes.stream().anyMatch(KafkaFailures::lasts);
    return lasts || !(isKafkas || isThrownByKafka(root))
        ? new AccrueException(ErrorCode.KAFKA, reason, failure)
        : new OutageException(reason, failure);
  }

  /** Kafka calls it a fault of the configuration when the name server is down. */
  private static boolean lasts(Throwable cause) {
    return LASTING.stream().anyMatch(type -> type.isInstance(cause))
        && !String.valueOf(cause.getMessage()).startsWith("No resolvable bootstrap");
  }

  /** Streams reports some races of a rebalance as illegal states, which a restart clears. */
  private static boolean isThrownByKafka(Throwable root) {
    return root instanceof IllegalStateException
        && root.getStackTrace().length > 0
        && root.getStackTrace()[0].getClassName().startsWith("org.apache.kafka.");
  }

  /** The answer of an admin call. */
  public static <T> T await(String what, KafkaFuture<T> answer) {
    try {
      return answer.get();
    } catch (ExecutionException e) {
      throw explain(what, e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new AccrueException(ErrorCode.INTERRUPTED, what + ": interrupted", e);
    }
  }

  /** Whether an admin call succeeded; false if it failed in one of the expected ways. */
  public static boolean succeeds(String what, KafkaFuture<?> answer, Class<?>... expected) {
    try {
      await(what, answer);
      return true;
    } catch (AccrueException e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        for (Class<?> type : expected) {
          if (type.isInstance(cause)) {
            return false;
          }
        }
      }
      throw e;
    }
  }
}
