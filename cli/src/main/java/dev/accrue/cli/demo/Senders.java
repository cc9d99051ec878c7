package dev.accrue.cli.demo;

import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.engine.produce.EventSender;
import dev.accrue.engine.workspace.Workspace;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Sends a demo's made-up events to each of its sources. */
public final class Senders implements AutoCloseable {
  private record Sender(long oneIn, Traffic traffic, EventSender topic) {}

  private final List<Sender> senders = new ArrayList<>();
  private long sent;

  private Senders() {}

  public static Senders open(Workspace workspace, DemoFile demo) {
    Senders opened = new Senders();
    try {
      for (DemoFile.Feed feed : demo.feeds()) {
        StreamedSource source = workspace.compiled().source(feed.source());
        Traffic traffic =
            new Traffic(
                source.columns(), feed.columns(), new SplittableRandom(), InstantSource.system());
        opened.senders.add(new Sender(feed.oneIn(), traffic, EventSender.open(workspace, source)));
      }
      return opened;
    } catch (RuntimeException e) {
      opened.close();
      throw e;
    }
  }

  /** Sends this many events to the first source, and the others' shares to those. */
  public void send(int events) {
    for (Sender sender : senders) {
      long share = (sent + events) / sender.oneIn - sent / sender.oneIn;
      sender.topic.send(sender.traffic.next((int) share));
    }
    sent += events;
  }

  public void flush() {
    senders.forEach(sender -> sender.topic.flush());
  }

  @Override
  public void close() {
    senders.forEach(sender -> sender.topic.close());
  }
}
