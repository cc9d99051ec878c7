package dev.accrue.warehouse.bigquery;

import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.cloud.bigquery.storage.v1.BigQueryWriteClient;
import com.google.cloud.bigquery.storage.v1.BigQueryWriteSettings;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.warehouse.Profile;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.io.IOException;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** The Storage Write API's client, made when rows are first staged. */
final class WriteApi implements AutoCloseable {
  private final @Nullable URI endpoint;
  private final GoogleCredentials credentials;
  private @Nullable BigQueryWriteClient client;
  private @Nullable ManagedChannel plainChannel;

  WriteApi(Profile profile, GoogleCredentials credentials) {
    this.credentials = credentials;
    endpoint = profile.text("storage_endpoint").map(WriteApi::address).orElse(null);
  }

  synchronized BigQueryWriteClient client() throws IOException {
    if (client == null) {
      BigQueryWriteSettings.Builder settings =
          BigQueryWriteSettings.newBuilder()
              .setCredentialsProvider(FixedCredentialsProvider.create(credentials));
      if (endpoint != null) {
        String target =
            endpoint.getHost() + ":" + (endpoint.getPort() < 0 ? 443 : endpoint.getPort());
        settings.setEndpoint(target);
        if (endpoint.getScheme().equals("http")) {
          // An emulator, to which no credentials go in the clear.
          plainChannel = ManagedChannelBuilder.forTarget("dns:///" + target).usePlaintext().build();
          settings
              .setCredentialsProvider(NoCredentialsProvider.create())
              .setTransportChannelProvider(
                  FixedTransportChannelProvider.create(GrpcTransportChannel.create(plainChannel)));
        }
      }
      client = BigQueryWriteClient.create(settings.build());
    }
    return client;
  }

  private static URI address(String url) {
    if (!url.matches("https?://[\\w.-]+(:\\d{1,5})?/?")) {
      throw new AccrueException(
          "'storage_endpoint' in profiles.yml must look like https://host:443");
    }
    return URI.create(url);
  }

  @Override
  public synchronized void close() {
    if (client != null) {
      client.close();
    }
    if (plainChannel != null) {
      plainChannel.shutdownNow();
    }
  }
}
