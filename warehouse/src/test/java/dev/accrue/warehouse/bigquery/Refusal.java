package dev.accrue.warehouse.bigquery;

/** An error as BigQuery reports it. */
final class Refusal extends RuntimeException {
  final int status;
  final String reason;

  Refusal(int status, String reason, String message) {
    super(message);
    this.status = status;
    this.reason = reason;
  }

  static Refusal invalid(String message) {
    return new Refusal(400, "invalidQuery", message);
  }

  static Refusal notFound(String what) {
    return new Refusal(404, "notFound", "Not found: " + what);
  }
}
