package dev.accrue.warehouse.bigquery;

import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.client.http.HttpResponseException;
import com.google.common.base.Throwables;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import dev.failsafe.RetryPolicyBuilder;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sorts BigQuery's errors into those that pass and those that don't. */
final class Failures {
  /** Gone within seconds. A job that failed for one of these needs a new id. */
  private static final Set<String> BRIEF =
      Set.of(
          "backendError",
          "internalError",
          "rateLimitExceeded",
          "jobBackendError",
          "jobInternalError",
          "jobRateLimitExceeded",
          "tableUnavailable");

  private static final Pattern CONFLICT =
      Pattern.compile("due to concurrent update|Could not serialize access");

  /** After about half a minute the caller hears of the outage, and can say so while it waits. */
  private static final int ATTEMPTS = 10;

  private Failures() {}

  /** Tries again, with back-off, while the attempt ends in an outage. */
  static <T> T retried(Supplier<T> attempt) {
    return retried(RetryPolicy.<T>builder().handle(OutageException.class), attempt);
  }

  /** Tries again, with back-off, while the result calls for it. An exception ends the attempts. */
  static <T> T retriedWhile(Predicate<T> failed, Supplier<T> attempt) {
    return retried(
        RetryPolicy.<T>builder()
            .handleIf((result, thrown) -> thrown == null && failed.test(result)),
        attempt);
  }

  private static <T> T retried(RetryPolicyBuilder<T> policy, Supplier<T> attempt) {
    policy
        .withBackoff(Duration.ofMillis(100), Duration.ofSeconds(10))
        .withJitter(0.25)
        .withMaxAttempts(ATTEMPTS);
    try {
      return Failsafe.with(policy.build()).get(attempt::get);
    } catch (FailsafeException interrupted) {
      throw new OutageException("interrupted while waiting for BigQuery", interrupted);
    }
  }

  static AccrueException of(@Nullable String reason, String message, @Nullable Throwable cause) {
    String text = "BigQuery: " + message;
    if (BRIEF.contains(String.valueOf(reason))
        || "quotaExceeded".equals(reason)
        || CONFLICT.matcher(message).find()) {
      return new OutageException(text, cause);
    }
    return new AccrueException(ErrorCode.WAREHOUSE, text, cause)
        .withHelp(
            "bytesBilledLimitExceeded".equals(reason)
                ? "raise maximum_bytes_billed in profiles.yml"
                : null);
  }

  static AccrueException of(IOException failure) {
    if (failure instanceof GoogleJsonResponseException reply
        && reply.getDetails() != null
        && reply.getStatusCode() != 401
        && !passes(reply)) {
      var errors = reply.getDetails().getErrors();
      String reason = errors == null || errors.isEmpty() ? null : errors.get(0).getReason();
      return of(reason, reply.getDetails().getMessage(), failure);
    }
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      if (cause instanceof HttpResponseException reply && !passes(reply)) {
        return new AccrueException(
            ErrorCode.WAREHOUSE,
            "Google refused the credentials in profiles.yml, with HTTP status "
                + reply.getStatusCode(),
            failure);
      }
    }
    return new OutageException(
        "BigQuery is unavailable: "
            + String.valueOf(failure.getMessage()).lines().findFirst().orElse(""),
        failure);
  }

  private static boolean passes(HttpResponseException reply) {
    return reply.getStatusCode() >= 500
        || reply.getStatusCode() == 429
        || reply.getStatusCode() == 408;
  }
}
