package dev.accrue.warehouse;

/** What a call changed and cost. Bytes are 0 where the warehouse doesn't bill by them. */
public record Work(long rows, long bytesBilled) {
  public static final Work NONE = new Work(0, 0);

  public Work plus(Work other) {
    return new Work(rows + other.rows, bytesBilled + other.bytesBilled);
  }
}
