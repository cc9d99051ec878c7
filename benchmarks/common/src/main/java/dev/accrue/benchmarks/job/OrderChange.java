package dev.accrue.benchmarks.job;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

/** The peers' decoder of an order's change. It skips the timestamp. */
public final class OrderChange {
  public long order;
  public String status = "";
  public long cents;

  public OrderChange(byte[] event) throws IOException {
    try (JsonParser json = Bid.JSON.createParser(event)) {
      json.nextToken();
      for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
        json.nextToken();
        switch (field) {
          case "order_id" -> order = json.getLongValue();
          case "status" -> status = json.getText();
          case "cents" -> cents = json.getLongValue();
          default -> json.skipChildren();
        }
      }
    }
  }
}
