package dev.accrue.warehouse.bigquery;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.auth.oauth2.AccessToken;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ImpersonatedCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.auth.oauth2.UserCredentials;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.warehouse.Profile;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;

/** Google credentials for each {@code method} of a dbt-bigquery profile. */
final class SignIn {
  private static final List<String> SCOPES =
      List.of(
          "https://www.googleapis.com/auth/bigquery",
          "https://www.googleapis.com/auth/cloud-platform",
          "https://www.googleapis.com/auth/drive");
  private static final int IMPERSONATION_SECONDS = 3600;

  private SignIn() {}

  static GoogleCredentials credentials(Profile profile, Path projectDir) {
    List<String> listed = profile.list("scopes").stream().map(String::valueOf).toList();
    List<String> scopes = listed.isEmpty() ? SCOPES : listed;
    GoogleCredentials own = ofMethod(profile, projectDir).createScoped(scopes);
    return profile
        .text("impersonate_service_account")
        .<GoogleCredentials>map(
            account ->
                ImpersonatedCredentials.create(
                    own, account, List.of(), scopes, IMPERSONATION_SECONDS))
        .orElse(own);
  }

  private static GoogleCredentials ofMethod(Profile profile, Path projectDir) {
    String method = profile.required("method");
    return switch (method) {
      case "oauth" -> applicationDefault();
      case "oauth-secrets" -> ofSecrets(profile);
      case "service-account" -> {
        Path keyfile =
            projectDir.resolve(
                profile
                    .required("keyfile")
                    .replaceFirst("^~", Matcher.quoteReplacement(System.getProperty("user.home"))));
        try {
          yield serviceAccount(Files.readAllBytes(keyfile), "the keyfile " + keyfile);
        } catch (IOException e) {
          throw new AccrueException(
              ErrorCode.CONNECTION_SETTINGS, "can't read the keyfile " + keyfile, e);
        }
      }
      case "service-account-json" ->
          serviceAccount(keyJson(profile).getBytes(UTF_8), "'keyfile_json' in profiles.yml");
      default ->
          throw new AccrueException(
                  ErrorCode.CONNECTION_SETTINGS,
                  "BigQuery's sign-in method '" + method + "' in profiles.yml isn't supported")
              .withHelp("use oauth, oauth-secrets, service-account or service-account-json");
    };
  }

  private static GoogleCredentials applicationDefault() {
    try {
      return GoogleCredentials.getApplicationDefault();
    } catch (IOException e) {
      throw new AccrueException(
              ErrorCode.CONNECTION_SETTINGS, "found no Google credentials for 'method: oauth'", e)
          .withHelp(
              "run 'gcloud auth application-default login', or set GOOGLE_APPLICATION_CREDENTIALS");
    }
  }

  private static GoogleCredentials ofSecrets(Profile profile) {
    Optional<String> refreshToken = profile.text("refresh_token");
    if (refreshToken.isEmpty()) {
      return GoogleCredentials.create(new AccessToken(profile.required("token"), null));
    }
    return UserCredentials.newBuilder()
        .setRefreshToken(refreshToken.get())
        .setClientId(profile.required("client_id"))
        .setClientSecret(profile.required("client_secret"))
        .setTokenServerUri(profile.text("token_uri").map(URI::create).orElse(null))
        .build();
  }

  /** The key as settings, as JSON text, or as that text in Base64. */
  private static String keyJson(Profile profile) {
    Object key = profile.list("keyfile_json").stream().findFirst().orElse(null);
    if (key instanceof Map<?, ?>) {
      return new ObjectMapper().valueToTree(key).toString().replace("\\\\n", "\\n");
    }
    String text = profile.required("keyfile_json").strip();
    return text.matches("(?:[\\w+/]{4})*+[\\w+/=]{0,4}")
        ? new String(Base64.getMimeDecoder().decode(text), UTF_8)
        : text;
  }

  private static GoogleCredentials serviceAccount(byte[] json, String place) {
    try {
      return ServiceAccountCredentials.fromStream(new ByteArrayInputStream(json));
    } catch (IOException | RuntimeException quotesTheKey) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, place + " is not a service account's key");
    }
  }
}
