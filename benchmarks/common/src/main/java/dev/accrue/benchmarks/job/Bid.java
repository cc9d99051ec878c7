package dev.accrue.benchmarks.job;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDate;

/** The peers' JSON decoder. It streams, and of the timestamp reads only the day. */
public final class Bid {
  static final JsonFactory JSON = new JsonFactory();

  public String auction = "";
  public String bidder = "";
  public String channel = "";
  public BigDecimal price = BigDecimal.ZERO;
  public int day;

  public Bid(byte[] event) throws IOException {
    try (JsonParser json = JSON.createParser(event)) {
      json.nextToken();
      for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
        json.nextToken();
        switch (field) {
          case "auction" -> auction = json.getText();
          case "bidder" -> bidder = json.getText();
          case "channel" -> channel = json.getText();
          case "price" -> price = json.getDecimalValue();
          case "bid_at" -> day = day(json.getText());
          default -> json.skipChildren();
        }
      }
    }
  }

  static int day(String iso) {
    int year = Integer.parseInt(iso, 0, 4, 10);
    int month = Integer.parseInt(iso, 5, 7, 10);
    return (int) LocalDate.of(year, month, Integer.parseInt(iso, 8, 10, 10)).toEpochDay();
  }
}
