package dev.accrue.benchmarks.flink;

import dev.accrue.benchmarks.job.Bid;
import dev.accrue.benchmarks.job.Like;
import dev.accrue.benchmarks.job.Message;
import dev.accrue.benchmarks.job.OrderChange;
import dev.accrue.benchmarks.job.Run;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Set;
import org.apache.flink.api.common.serialization.DeserializationSchema;
import org.apache.flink.api.common.serialization.SerializationSchema;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.format.DecodingFormat;
import org.apache.flink.table.connector.format.EncodingFormat;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.factories.DeserializationFormatFactory;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.SerializationFormatFactory;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;

/** Gives Flink hand-written decoders and plain binary rows, in place of its slower general ones. */
public final class PeerFormat implements DeserializationFormatFactory, SerializationFormatFactory {
  @Override
  public String factoryIdentifier() {
    return "peer";
  }

  @Override
  public Set<ConfigOption<?>> requiredOptions() {
    return Set.of();
  }

  @Override
  public Set<ConfigOption<?>> optionalOptions() {
    return Set.of();
  }

  @Override
  public DecodingFormat<DeserializationSchema<RowData>> createDecodingFormat(
      DynamicTableFactory.Context table, ReadableConfig options) {
    return new DecodingFormat<>() {
      @Override
      public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
      }

      @Override
      public DeserializationSchema<RowData> createRuntimeDecoder(
          DynamicTableSource.Context context, DataType type) {
        return new Decoder(context.createTypeInformation(type));
      }
    };
  }

  @Override
  public EncodingFormat<SerializationSchema<RowData>> createEncodingFormat(
      DynamicTableFactory.Context table, ReadableConfig options) {
    return new EncodingFormat<>() {
      @Override
      public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
      }

      @Override
      public SerializationSchema<RowData> createRuntimeEncoder(
          DynamicTableSink.Context context, DataType type) {
        return new Encoder(type.getLogicalType().getChildren().toArray(LogicalType[]::new));
      }
    };
  }

  private record Decoder(TypeInformation<RowData> type) implements DeserializationSchema<RowData> {
    @Override
    public boolean isEndOfStream(RowData row) {
      return false;
    }

    @Override
    public TypeInformation<RowData> getProducedType() {
      return type;
    }

    @Override
    public RowData deserialize(byte[] event) throws IOException {
      Run.startClock();
      if (event[0] != '{') {
        Like like = new Like(event);
        return GenericRowData.of(like.user, like.post, like.micros);
      }
      // The first letter of the first field tells the kinds of JSON events apart.
      if (event[2] == 'm') {
        Message message = new Message(event);
        return GenericRowData.of(StringData.fromString(message.id), message.user, message.day);
      }
      if (event[2] == 'o') {
        OrderChange change = new OrderChange(event);
        return GenericRowData.of(change.order, StringData.fromString(change.status), change.cents);
      }
      Bid bid = new Bid(event);
      return GenericRowData.of(
          StringData.fromString(bid.auction),
          StringData.fromString(bid.bidder),
          StringData.fromString(bid.channel),
          DecimalData.fromBigDecimal(bid.price, 10, 2),
          bid.day);
    }
  }

  /** Numbers are fixed-width, decimals unscaled, and text follows its length. */
  private static final class Encoder implements SerializationSchema<RowData> {
    private final LogicalType[] fields;
    private final byte[] scratch = new byte[256];

    Encoder(LogicalType[] fields) {
      this.fields = fields;
    }

    @Override
    public byte[] serialize(RowData row) {
      ByteBuffer bytes = ByteBuffer.wrap(scratch);
      for (int i = 0; i < fields.length; i++) {
        switch (fields[i].getTypeRoot()) {
          case BIGINT -> bytes.putLong(row.getLong(i));
          case INTEGER -> bytes.putInt(row.getInt(i));
          case DECIMAL -> {
            DecimalType type = (DecimalType) fields[i];
            bytes.putLong(row.getDecimal(i, type.getPrecision(), type.getScale()).toUnscaledLong());
          }
          default -> {
            byte[] text = row.getString(i).toBytes();
            bytes.put((byte) text.length).put(text);
          }
        }
      }
      return Arrays.copyOf(scratch, bytes.position());
    }
  }
}
