package dev.accrue.warehouse.bigquery;

import com.google.api.client.googleapis.json.GoogleJsonResponseException;
import com.google.api.client.http.javanet.NetHttpTransport;
import com.google.api.client.json.gson.GsonFactory;
import com.google.api.services.bigquery.Bigquery;
import com.google.api.services.bigquery.BigqueryRequest;
import com.google.api.services.bigquery.model.Binding;
import com.google.api.services.bigquery.model.Dataset;
import com.google.api.services.bigquery.model.DatasetReference;
import com.google.api.services.bigquery.model.GetIamPolicyRequest;
import com.google.api.services.bigquery.model.Policy;
import com.google.api.services.bigquery.model.SetIamPolicyRequest;
import com.google.api.services.bigquery.model.Table;
import com.google.api.services.bigquery.model.TableList;
import com.google.auth.http.HttpCredentialsAdapter;
import com.google.auth.oauth2.GoogleCredentials;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Profile;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** BigQuery's REST API for datasets and tables, none of which is billed. Each call is retried. */
final class Rest {
  private static final Logger LOG = LoggerFactory.getLogger(Rest.class);
  private static final int TIMEOUT_MILLIS = 120_000;
  private static final int NOT_FOUND = 404;
  private static final int EXISTS = 409;

  interface Request<T> {
    BigqueryRequest<T> on(Bigquery api) throws IOException;
  }

  private final Bigquery api;
  private final String project;
  private final @Nullable String location;

  /** Looks the profile's dataset up, so that wrong credentials show at once. */
  Rest(Profile profile, GoogleCredentials credentials) {
    project = profile.required("project", "database");
    HttpCredentialsAdapter signer = new HttpCredentialsAdapter(credentials);
    Bigquery.Builder builder =
        new Bigquery.Builder(
            new NetHttpTransport(),
            GsonFactory.getDefaultInstance(),
            request -> {
              signer.initialize(request);
              if (credentials.getClass() == GoogleCredentials.class) {
                // A bare token can't be refreshed.
                request.setUnsuccessfulResponseHandler(null);
              }
              request.setReadTimeout(TIMEOUT_MILLIS);
            });
    profile.text("api_endpoint").ifPresent(builder::setRootUrl);
    api = builder.setApplicationName("accrue").build();
    String dataset = profile.required("dataset", "schema");
    Optional<String> found =
        send(api, NOT_FOUND, any -> any.datasets().get(project, dataset)).map(Dataset::getLocation);
    location = profile.text("location").or(() -> found).orElse(null);
  }

  @Nullable String location() {
    return location;
  }

  /** The name with its project, since jobs may run in another. */
  TableName qualify(TableName name) {
    return new TableName(projectOf(name), name.schema(), name.name());
  }

  String quote(TableName name) {
    return Dialect.BIGQUERY.quote(qualify(name));
  }

  String projectOf(TableName name) {
    return Objects.requireNonNullElse(name.database(), project);
  }

  <T> T send(Request<T> request) {
    return send(api, 0, request).orElseThrow();
  }

  <T> void sendOnce(Request<T> request) {
    attempt(api, 0, request);
  }

  /** Empty if the thing exists already, perhaps from an attempt whose reply was lost. */
  <T> Optional<T> insert(Request<T> request) {
    return send(api, EXISTS, request);
  }

  <T> Optional<T> find(Request<T> request) {
    return send(api, NOT_FOUND, request);
  }

  Optional<Table> table(TableName name) {
    return find(any -> any.tables().get(projectOf(name), name.schema(), name.name()));
  }

  List<TableName> list(String schema) {
    List<TableName> names = new ArrayList<>();
    String token = null;
    do {
      String pageToken = token;
      TableList page =
          find(any ->
                  any.tables().list(project, schema).setMaxResults(1000L).setPageToken(pageToken))
              .orElseGet(TableList::new);
      if (page.getTables() != null) {
        page.getTables()
            .forEach(
                table -> names.add(TableName.of(schema, table.getTableReference().getTableId())));
      }
      token = page.getNextPageToken();
    } while (token != null);
    return names;
  }

  void delete(TableName name) {
    find(any -> any.tables().delete(projectOf(name), name.schema(), name.name()));
  }

  void createDatasetOf(TableName name) {
    String owner = projectOf(name);
    if (find(any -> any.datasets().get(owner, name.schema())).isPresent()) {
      return;
    }
    DatasetReference reference =
        new DatasetReference().setProjectId(owner).setDatasetId(name.schema());
    try {
      insert(
          any ->
              any.datasets()
                  .insert(
                      owner, new Dataset().setDatasetReference(reference).setLocation(location)));
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      throw new AccrueException(
          ErrorCode.WAREHOUSE,
          "the dataset "
              + owner
              + "."
              + name.schema()
              + " doesn't exist and can't be created. "
              + e.getMessage(),
          e);
    }
  }

  /** Runs something that makes a table anew, and gives the new one the old one's grants. */
  <T> T keepingGrants(TableName name, Supplier<T> replacement) {
    List<Binding> grants = grants(name);
    T result = replacement.get();
    grant(name, grants);
    return result;
  }

  /** The grants on the table itself; none if it doesn't exist. */
  List<Binding> grants(TableName name) {
    try {
      return find(any -> any.tables().getIamPolicy(resource(name), new GetIamPolicyRequest()))
          .map(Policy::getBindings)
          .orElse(List.of());
    } catch (OutageException e) {
      throw e;
    } catch (AccrueException e) {
      LOG.warn("grants on {} itself, if it has any, won't be kept: {}", name, e.getMessage());
      return List.of();
    }
  }

  /** Makes these the table's grants, if there are any. */
  void grant(TableName name, List<Binding> grants) {
    if (!grants.isEmpty()) {
      setGrants(name, grants);
    }
  }

  void setGrants(TableName name, List<Binding> grants) {
    var request = new SetIamPolicyRequest().setPolicy(new Policy().setBindings(grants));
    send(any -> any.tables().setIamPolicy(resource(name), request));
  }

  String resource(TableName name) {
    return "projects/" + projectOf(name) + "/datasets/" + name.schema() + "/tables/" + name.name();
  }

  private static <T> Optional<T> send(Bigquery api, int harmlessStatus, Request<T> request) {
    return Failures.retried(() -> attempt(api, harmlessStatus, request));
  }

  private static <T> Optional<T> attempt(Bigquery api, int harmlessStatus, Request<T> request) {
    try {
      return Optional.ofNullable(request.on(api).execute());
    } catch (IOException e) {
      if (e instanceof GoogleJsonResponseException reply
          && reply.getStatusCode() == harmlessStatus) {
        return Optional.empty();
      }
      throw Failures.of(e);
    }
  }
}
