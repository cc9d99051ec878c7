package dev.accrue.warehouse.bigquery;

import com.google.api.gax.core.FixedCredentialsProvider;
import com.google.api.gax.core.NoCredentialsProvider;
import com.google.api.gax.grpc.GrpcTransportChannel;
import com.google.api.gax.rpc.ClientSettings;
import com.google.api.gax.rpc.FixedTransportChannelProvider;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.cloud.bigquery.storage.v1.BigQueryReadClient;
import com.google.cloud.bigquery.storage.v1.BigQueryReadSettings;
import com.google.cloud.bigquery.storage.v1.BigQueryWriteClient;
import com.google.cloud.bigquery.storage.v1.BigQueryWriteSettings;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.warehouse.Profile;
import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import java.io.IOException;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** The clients of the Storage Write and Read APIs, each made when it is first needed. */
final class StorageApi implements AutoCloseable {
  private final @Nullable URI endpoint;
  private final GoogleCredentials credentials;
  private @Nullable BigQueryWriteClient writeClient;
  private @Nullable BigQueryReadClient readClient;
  private @Nullable ManagedChannel plainChannel;

  StorageApi(Profile profile, GoogleCredentials credentials) {
    this.credentials = credentials;
    endpoint = profile.text("storage_endpoint").map(StorageApi::address).orElse(null);
  }

  synchronized BigQueryWriteClient writeClient() throws IOException {
    if (writeClient == null) {
      writeClient =
          BigQueryWriteClient.create(configured(BigQueryWriteSettings.newBuilder()).build());
    }
    return writeClient;
  }

  synchronized BigQueryReadClient readClient() throws IOException {
    if (readClient == null) {
      readClient = BigQueryReadClient.create(configured(BigQueryReadSettings.newBuilder()).build());
    }
    return readClient;
  }

  private <B extends ClientSettings.Builder<?, ?>> B configured(B settings) {
    settings.setCredentialsProvider(FixedCredentialsProvider.create(credentials));
    if (endpoint == null) {
      return settings;
    }
    String target = endpoint.getHost() + ":" + (endpoint.getPort() < 0 ? 443 : endpoint.getPort());
    settings.setEndpoint(target);
    if (endpoint.getScheme().equals("http")) {
      // An emulator, to which no credentials go in the clear.
      if (plainChannel == null) {
        plainChannel =
            ManagedChannelBuilder.forTarget("dns:///" + target)
                .usePlaintext()
                .maxInboundMessageSize(Integer.MAX_VALUE)
                .build();
      }
      settings.setCredentialsProvider(NoCredentialsProvider.create());
      settings.setTransportChannelProvider(
          FixedTransportChannelProvider.create(GrpcTransportChannel.create(plainChannel)));
    }
    return settings;
  }

  private static URI address(String url) {
    if (!url.matches("https?://[\\w.-]+(:\\d{1,5})?/?")) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "'storage_endpoint' in profiles.yml must look like https://host:443");
    }
    return URI.create(url);
  }

  @Override
  public synchronized void close() {
    if (writeClient != null) {
      writeClient.close();
    }
    if (readClient != null) {
      readClient.close();
    }
    if (plainChannel != null) {
      plainChannel.shutdownNow();
    }
  }
}
