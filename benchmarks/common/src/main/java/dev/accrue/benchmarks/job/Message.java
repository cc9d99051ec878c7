package dev.accrue.benchmarks.job;

import com.fasterxml.jackson.core.JsonParser;
import java.io.IOException;

/** The peers' decoder of a message. Of the timestamp it reads only the day. */
public final class Message {
  public String id = "";
  public long user;
  public int day;

  public Message(byte[] event) throws IOException {
    try (JsonParser json = Bid.JSON.createParser(event)) {
      json.nextToken();
      for (String field = json.nextFieldName(); field != null; field = json.nextFieldName()) {
        json.nextToken();
        switch (field) {
          case "message_id" -> id = json.getText();
          case "user_id" -> user = json.getLongValue();
          case "sent_at" -> day = Bid.day(json.getText());
          default -> json.skipChildren();
        }
      }
    }
  }
}
