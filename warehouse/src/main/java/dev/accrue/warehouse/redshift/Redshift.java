package dev.accrue.warehouse.redshift;

import com.amazon.redshift.Driver;
import com.amazon.redshift.core.BaseConnection;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.jdbc.JdbcWarehouse;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.pg.PgVendor;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One Redshift database, from the settings of a dbt-redshift profile. */
public final class Redshift extends PgVendor {
  private static final int ONE_NODE_FETCH_SIZE = 1000;

  private final Path projectDir;
  private final Aws aws;
  private volatile boolean hasOneNode;

  private Redshift(Profile profile, Path projectDir) {
    super(Dialect.REDSHIFT, profile);
    this.projectDir = projectDir;
    aws = new Aws(profile);
  }

  public static Warehouse open(Profile profile, Path projectDir) {
    Redshift redshift = new Redshift(profile, projectDir);
    Optional<S3Staging> s3 =
        profile.text("s3_staging").map(url -> new S3Staging(url, profile, redshift.aws));
    return new JdbcWarehouse(
        redshift, new RedshiftCatalog(), () -> new RedshiftLoader(s3.orElse(null)));
  }

  @Override
  protected @Nullable Connection connect(Properties properties) throws SQLException {
    String method = profile.text("method").orElse("database");
    switch (method) {
      case "database" -> profile.required("password", "pass");
      case "iam", "iam_role" -> {
        // These expire within the hour, so each connection gets its own.
        Aws.Login login = aws.login(method.equals("iam_role"));
        properties.put("user", login.user());
        properties.put("password", login.password());
      }
      default ->
          throw new AccrueException(
                  ErrorCode.CONNECTION_SETTINGS,
                  "unknown Redshift sign-in method '" + method + "' in profiles.yml")
              .withHelp("use database, iam or iam_role");
    }
    // As in dbt, every mode but "disable" means TLS with a checked certificate.
    String sslMode = profile.text("sslmode").orElse("prefer");
    if (sslMode.equals("disable")) {
      properties.put("ssl", "false");
    } else {
      properties.put("ssl", "true");
      properties.put("sslmode", sslMode.equals("verify-full") ? sslMode : "verify-ca");
      profile
          .text("sslrootcert")
          .ifPresent(file -> properties.put("sslrootcert", projectDir.resolve(file).toString()));
    }
    properties.put("connectiontimezone", "SERVER");
    // With its fetching thread, the driver holds up to 1 GB of a result, and closing a statement
    // may send a cancellation that hits the next one.
    properties.put("enablefetchringbuffer", "false");
    return new Driver().connect("jdbc:redshift://" + url(), properties);
  }

  @Override
  protected boolean isOneStatement(Connection connection, String sql) throws SQLException {
    return connection
            .unwrap(BaseConnection.class)
            .createQuery(sql, false, false)
            .query
            .getSubqueries()
        == null;
  }

  @Override
  protected int fetchSize() {
    return hasOneNode ? ONE_NODE_FETCH_SIZE : super.fetchSize();
  }

  @Override
  public void query(Session session, String select, Consumer<Batch> rows) throws SQLException {
    withFetchSizeThatFits(session, () -> super.query(session, select, rows));
  }

  @Override
  public void queryReadOnly(Session session, String select, Consumer<Batch> rows)
      throws SQLException {
    withFetchSizeThatFits(session, () -> super.queryReadOnly(session, select, rows));
  }

  private interface Query {
    void run() throws SQLException;
  }

  /** A cluster of one node refuses a larger size, before it sends any row. */
  private void withFetchSizeThatFits(Session session, Query query) throws SQLException {
    try {
      query.run();
    } catch (SQLException e) {
      if (!String.valueOf(e.getMessage()).contains("for a single node configuration")) {
        throw e;
      }
      hasOneNode = true;
      session.connection().rollback();
      session.connection().setAutoCommit(true);
      query.run();
    }
  }

  /** A snapshot is restored with its object ids, but into another namespace. */
  @Override
  public String identity(Session session) throws SQLException {
    String namespace = session.values("select current_namespace").get(0);
    return "redshift:" + namespace + ":" + databaseId(session);
  }

  /** A lock taken before the snapshot makes writers queue, where they would abort each other. */
  @Override
  public void guardLedger(Session session, String ledger) throws SQLException {
    session.update("lock " + ledger);
  }

  @Override
  public void close() {
    aws.close();
  }
}
