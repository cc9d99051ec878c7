package dev.accrue.warehouse.redshift;

import com.google.common.base.Throwables;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.warehouse.Profile;
import java.io.IOException;
import java.net.URI;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.ProfileCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.core.exception.SdkServiceException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.redshift.RedshiftClient;
import software.amazon.awssdk.services.s3.S3Client;

/** The AWS services beside Redshift, as the profile signs in to them. */
final class Aws implements AutoCloseable {
  /** A cluster's or a workgroup's name, its region, and which of the two it is. */
  private static final Pattern HOST =
      Pattern.compile(
          "([^.]+)\\.[^.]+\\.([^.]+)\\.redshift(-serverless)?\\.amazonaws\\.com(?:\\.cn)?");

  /** A database user and a short-lived password. */
  record Login(String user, String password) {
    @Override
    public String toString() {
      return user;
    }
  }

  private final Profile profile;
  private @Nullable S3Client s3;

  Aws(Profile profile) {
    this.profile = profile;
  }

  /** Signs in as the profile's database user, or as the IAM identity itself. */
  Login login(boolean asIdentity) {
    String database = profile.required("dbname", "database");
    Optional<String> workgroup =
        profile.text("serverless_work_group").or(() -> ofHost(3).flatMap(serverless -> ofHost(1)));
    // The cluster API takes a workgroup under such a name, for an IAM identity only.
    String cluster =
        workgroup
            .map(name -> "redshift-serverless-" + name)
            .or(() -> profile.text("cluster_id"))
            .or(() -> ofHost(1))
            .orElseGet(() -> profile.required("cluster_id"));
    return call(
        "get credentials for the cluster " + cluster,
        () -> {
          try (var client = configure(RedshiftClient.builder()).build()) {
            if (asIdentity || workgroup.isPresent()) {
              var login =
                  client.getClusterCredentialsWithIAM(
                      r -> r.clusterIdentifier(cluster).dbName(database));
              return new Login(login.dbUser(), login.dbPassword());
            }
            var login =
                client.getClusterCredentials(
                    r ->
                        r.clusterIdentifier(cluster)
                            .dbName(database)
                            .dbUser(profile.required("user"))
                            .autoCreate(
                                profile.text("autocreate").map(Boolean::parseBoolean).orElse(false))
                            .dbGroups(
                                profile.list("db_groups").stream().map(String::valueOf).toList()));
            return new Login(login.dbUser(), login.dbPassword());
          }
        });
  }

  synchronized S3Client s3() {
    if (s3 == null) {
      s3 =
          configure(S3Client.builder())
              .forcePathStyle(profile.text("aws_endpoint").isPresent())
              .build();
    }
    return s3;
  }

  /** Makes a request, which the SDK has already retried by the time that it fails. */
  static <T> T call(String purpose, Supplier<T> request) {
    try {
      return request.get();
    } catch (SdkException e) {
      String reason = "can't " + purpose + ": " + e.getMessage();
      boolean passes =
          e instanceof SdkServiceException service
              ? service.statusCode() >= 500 || service.isThrottlingException()
              : Throwables.getCausalChain(e).stream().anyMatch(IOException.class::isInstance);
      throw passes
          ? new OutageException(reason, e)
          : new AccrueException(ErrorCode.WAREHOUSE, reason, e);
    }
  }

  private <B extends AwsClientBuilder<B, ?>> B configure(B builder) {
    profile.text("region").or(() -> ofHost(2)).map(Region::of).ifPresent(builder::region);
    profile.text("aws_endpoint").map(URI::create).ifPresent(builder::endpointOverride);
    Optional<String> keyId = profile.text("access_key_id");
    if (keyId.isPresent()) {
      var key = AwsBasicCredentials.create(keyId.get(), profile.required("secret_access_key"));
      return builder.credentialsProvider(StaticCredentialsProvider.create(key));
    }
    profile
        .text("iam_profile")
        .map(ProfileCredentialsProvider::create)
        .ifPresent(builder::credentialsProvider);
    return builder;
  }

  private Optional<String> ofHost(int group) {
    return Optional.of(HOST.matcher(profile.required("host")))
        .filter(Matcher::matches)
        .map(host -> host.group(group));
  }

  @Override
  public synchronized void close() {
    if (s3 != null) {
      s3.close();
    }
  }
}
