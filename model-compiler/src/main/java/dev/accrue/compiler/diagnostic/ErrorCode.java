package dev.accrue.compiler.diagnostic;

/**
 * The kinds of error, which docs/errors.md lists with their remedies. Users search and alert by a
 * code, so its number never changes and is never used again.
 */
public enum ErrorCode {
  USAGE(101),
  PROJECT(102),
  CONNECTION_SETTINGS(103),
  FILE(104),
  CANNOT_SERVE(105),
  STREAM_RUNNING(106),
  INTERRUPTED(107),
  OUT_OF_MEMORY(108),
  UNEXPECTED(109),
  JINJA_SYNTAX(201),
  TEMPLATE(202),
  SQL_SYNTAX(203),
  SQL_MEANING(204),
  UNSUPPORTED(205),
  VALUE(206),
  MODEL_SETTINGS(301),
  TABLE_MISMATCH(302),
  MISSING_INPUT(303),
  TEST_FAILED(304),
  HELD(305),
  SOURCE_SCHEMA(401),
  INPUT_FILE(402),
  UNKNOWN_SCHEMA_ID(403),
  NO_TOPIC(404),
  COMPACTED_TOPIC(405),
  NEW_TOPIC(406),
  LOST_EVENTS(407),
  EXTERNAL_TABLE(408),
  LOST_STATE(501),
  OVERTAKEN(502),
  COPIED_WAREHOUSE(503),
  STORED_FORMAT(504),
  HISTORY(505),
  FOREIGN_TABLE(506),
  IMPORT(507),
  DIFF(508),
  OUTAGE(601),
  WAREHOUSE(602),
  KAFKA(603),
  REGISTRY(604);

  private final int number;

  ErrorCode(int number) {
    this.number = number;
  }

  /** As messages and the manual spell it, such as {@code A204}. */
  public String id() {
    return "A" + number;
  }
}
