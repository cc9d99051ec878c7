package dev.accrue.warehouse.postgres;

import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.compiler.type.Vector;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.jdbc.JdbcWarehouse;
import dev.accrue.warehouse.jdbc.Results;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.pg.PgVendor;
import java.nio.file.Path;
import java.sql.Array;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.Driver;
import org.postgresql.core.BaseConnection;

/** One PostgreSQL database, from the settings of a dbt-postgres profile. */
public final class Postgres extends PgVendor {
  private final Path projectDir;

  private Postgres(Profile profile, Path projectDir) {
    super(Dialect.POSTGRES, profile);
    this.projectDir = projectDir;
  }

  public static Warehouse open(Profile profile, Path projectDir) {
    return new JdbcWarehouse(
        new Postgres(profile, projectDir), new PostgresCatalog(), PostgresLoader::new);
  }

  @Override
  protected @Nullable Connection connect(Properties properties) throws SQLException {
    profile.text("sslmode").ifPresent(mode -> properties.put("sslmode", mode));
    for (String file : List.of("sslcert", "sslkey", "sslrootcert")) {
      profile
          .text(file)
          .ifPresent(path -> properties.put(file, projectDir.resolve(path).toString()));
    }
    return new Driver().connect("jdbc:postgresql://" + url(), properties);
  }

  @Override
  protected String serverTimeZone() throws SQLException {
    Properties properties = new Properties();
    properties.put("socketFactory", ZonelessSockets.Plain.class.getName());
    properties.put("sslfactory", ZonelessSockets.Tls.class.getName());
    return timeZoneWith(properties);
  }

  @Override
  protected void prepare(Session session) throws SQLException {
    session.update("set standard_conforming_strings = on; set intervalstyle = iso_8601");
    for (String setting : List.of("role", "search_path")) {
      Optional<String> value = profile.text(setting);
      if (value.isPresent()) {
        session.values("select set_config(?, ?, false)", setting, value.get());
      }
    }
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

  /** A physical replica shares the system identifier, which a server may keep to itself. */
  @Override
  public String identity(Session session) throws SQLException {
    String readable =
        "select 1 where has_function_privilege(to_regprocedure('pg_control_system()'), 'execute')";
    String server =
        session.values(readable).isEmpty()
            ? ""
            : session.values("select system_identifier from pg_control_system()").get(0);
    return "postgres:" + server + ":" + databaseId(session);
  }

  @Override
  public Optional<Warehouse.Server> server(Session session) throws SQLException {
    String started = session.values("select extract(epoch from pg_postmaster_start_time())").get(0);
    return Optional.of(new Warehouse.Server(DerivedNames.hash(url()), started));
  }

  @Override
  public void lockLedger(Session session, String ledger) throws SQLException {
    guardLedger(session, ledger);
    session.update(
        "select pg_advisory_xact_lock(hashtext(" + Literals.string(dialect(), ledger) + "))");
  }

  /** A process that is paused inside a commit must not hold its successor up for good. */
  @Override
  public void guardLedger(Session session, String ledger) throws SQLException {
    session.update("set local idle_in_transaction_session_timeout = '30s'");
  }

  @Override
  protected @Nullable Object read(ResultSet result, int column, SqlType type) throws SQLException {
    if (type.kind() != SqlType.Kind.ARRAY) {
      return super.read(result, column, type);
    }
    Array array = result.getArray(column);
    if (array == null) {
      return null;
    }
    Vector values = new Vector(type.element(), 0);
    try (ResultSet elements = array.getResultSet()) {
      while (elements.next()) {
        Results.read(elements, 2, values, this::read);
      }
    }
    return IntStream.range(0, values.size()).mapToObj(values::get).toList();
  }
}
