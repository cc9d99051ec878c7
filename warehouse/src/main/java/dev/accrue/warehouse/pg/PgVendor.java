package dev.accrue.warehouse.pg;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.primitives.Ints;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.ReadOnly;
import dev.accrue.warehouse.jdbc.Results;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.jdbc.Vendor;
import java.net.URLEncoder;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A server that speaks PostgreSQL's protocol and reports its SQLSTATEs. */
public abstract class PgVendor implements Vendor {
  /** The SQLSTATE after which a transaction is run again. */
  public static final String SERIALIZATION_FAILURE = "40001";

  /** Accrue's own SQLSTATE for {@link Failure#BUSY}. */
  public static final String TABLE_IN_USE = "55A01";

  private static final int USUAL_CONNECTIONS = 10;
  private static final int FEWEST_CONNECTIONS = 3;

  private static final Pattern OUTAGE =
      Pattern.compile("08(?!004|P01)...|53...|57P0.|58...|25P03|55P03");

  /** Serialization failure, deadlock, and a table or schema that another just created. */
  private static final Set<String> CONFLICTS = Set.of(SERIALIZATION_FAILURE, "40P01", "42P06");

  /** Conflicts that come as internal errors: Redshift's error 1023, and DDL beside other DDL. */
  private static final Pattern CONFLICT_MESSAGE =
      Pattern.compile(
          "tuple concurrently|Serializable isolation violation|conflict with concurrent transaction"
              + "|dropped by (a )?concurrent transaction|could not open relation with OID");

  private static final Pattern TRAILING_SEMICOLON = Pattern.compile(";(?:[\\s;]|--[^\\n']*+)*+$");

  /** What reaches files, other servers or other sessions even in a read-only transaction. */
  private static final Pattern FORBIDDEN =
      Pattern.compile(
          "(?i)\\b(?:(pg_read_\\w*file|pg_ls_\\w+|pg_stat_file|pg_file_\\w+|lo_(?:import|export)|dblink\\w*"
              + "|query_to_xml\\w*|ts_stat|ts_rewrite|set_config|pg_(?:terminate|cancel)_backend|pg_reload_conf"
              + "|pg_(?:create|drop|copy|replication|logical|stat_reset|promote|switch|backup|rotate)\\w*)"
              + "\"?\\s*[(/-]|(u&)\")");

  protected final Profile profile;
  private final Dialect dialect;
  private @Nullable String timeZone;

  protected PgVendor(Dialect dialect, Profile profile) {
    this.dialect = dialect;
    this.profile = profile;
  }

  /** Opens a connection with these properties and the driver's own; null for a bad address. */
  protected abstract @Nullable Connection connect(Properties properties) throws SQLException;

  /** Whether the driver would send this as one statement. */
  protected abstract boolean isOneStatement(Connection connection, String sql) throws SQLException;

  @Override
  public Dialect dialect() {
    return dialect;
  }

  @Override
  public String address() {
    return (dialect == Dialect.REDSHIFT ? "Redshift" : "PostgreSQL")
        + " at "
        + location(database());
  }

  /** The part of a JDBC URL after its two slashes. */
  protected String url() {
    return location(URLEncoder.encode(database(), UTF_8));
  }

  @Override
  public synchronized String timeZone() {
    return requireNonNull(timeZone, "not connected yet");
  }

  /** The zone of a session that asks for none. */
  protected String serverTimeZone() throws SQLException {
    return timeZoneWith(new Properties());
  }

  protected final String timeZoneWith(Properties properties) throws SQLException {
    try (Session session = new Session(open(properties))) {
      return session.values("show timezone").get(0);
    }
  }

  @Override
  public Connection connect() throws SQLException {
    synchronized (this) {
      if (timeZone == null) {
        timeZone = serverTimeZone();
      }
    }
    Session session = new Session(open(new Properties()));
    try {
      // Plans are made for one zone, so a connection that opens after a change must keep it too.
      session.update("set timezone to " + Literals.string(dialect, timeZone()));
      prepare(session);
    } catch (SQLException e) {
      session.close();
      throw e;
    }
    return session.connection();
  }

  private Connection open(Properties properties) throws SQLException {
    profile.text("user").ifPresent(user -> properties.put("user", user));
    profile.text("password", "pass").ifPresent(password -> properties.put("password", password));
    properties.put("ApplicationName", "accrue");
    properties.put("tcpKeepAlive", "true");
    properties.put("connectTimeout", profile.number("connect_timeout").orElse(10L).toString());
    // Statements that the server keeps prepared go stale when a table is swapped.
    properties.put("prepareThreshold", "0");
    Connection connection = connect(properties);
    if (connection == null) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS, address() + " is not a valid address");
    }
    return connection;
  }

  protected static String databaseId(Session session) throws SQLException {
    return session
        .values("select oid from pg_catalog.pg_database where datname = current_database()")
        .get(0);
  }

  /** Applies the profile to a new connection. */
  protected void prepare(Session session) throws SQLException {}

  @Override
  public int maxConnections() {
    // Two are kept from the models that `run` builds side by side.
    long usual = Math.max(USUAL_CONNECTIONS, profile.number("threads").orElse(0L) + 2);
    long limit = profile.number("max_connections").orElse(usual);
    if (limit < FEWEST_CONNECTIONS) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "'max_connections' in profiles.yml must be at least " + FEWEST_CONNECTIONS);
    }
    return Ints.saturatedCast(limit);
  }

  @Override
  public Failure classify(SQLException failure) {
    String state = String.valueOf(failure.getSQLState());
    if (state.equals(TABLE_IN_USE)) {
      return Failure.BUSY;
    }
    String message = String.valueOf(failure.getMessage());
    if (CONFLICTS.contains(state)
        || (state.equals("23505") && message.contains("\"pg_"))
        || CONFLICT_MESSAGE.matcher(message).find()) {
      return Failure.CONFLICT;
    }
    boolean distrusted =
        Throwables.getCausalChain(failure).stream()
            .anyMatch(GeneralSecurityException.class::isInstance);
    return OUTAGE.matcher(state).matches() && !distrusted ? Failure.OUTAGE : Failure.REFUSAL;
  }

  @Override
  public void query(Session session, String select, Consumer<Batch> rows) throws SQLException {
    // The driver fetches in pieces only inside a transaction.
    session.connection().setAutoCommit(false);
    read(session, select, rows);
    session.connection().setAutoCommit(true);
  }

  @Override
  public void queryReadOnly(Session session, String select, Consumer<Batch> rows)
      throws SQLException {
    Matcher forbidden = FORBIDDEN.matcher(select);
    if (forbidden.find()) {
      throw ReadOnly.forbidden(
          Objects.requireNonNullElse(forbidden.group(1), "a name in U& escapes"));
    }
    // Only a query can stand in parentheses.
    String query = "(" + TRAILING_SEMICOLON.matcher(select).replaceFirst("") + "\n)";
    String inner = query.substring(1, query.length() - 1);
    if (!isOneStatement(session.connection(), query)
        || !isOneStatement(session.connection(), inner)
        || select.matches("(?is)\\s*(?!select|with|values|table)[a-z].*")) {
      throw ReadOnly.notOneSelect();
    }
    session.update("begin read only");
    session.connection().setAutoCommit(false);
    read(session, query, rows);
  }

  /** How many rows the driver asks for at a time. */
  protected int fetchSize() {
    return Batches.ROWS;
  }

  /** Reads a value of a type on which the drivers differ. */
  protected @Nullable Object read(ResultSet result, int column, SqlType type) throws SQLException {
    // As text, since Redshift's driver takes dates through the Julian calendar.
    String text = result.getString(column);
    return text == null ? null : ValueText.parse(type, text);
  }

  private void read(Session session, String select, Consumer<Batch> rows) throws SQLException {
    try (Statement statement = session.statement()) {
      statement.setFetchSize(fetchSize());
      if (statement.execute(select)) {
        ResultSet result = statement.getResultSet();
        Results.read(result, Results.columns(dialect, result.getMetaData()), this::read, rows);
      } else {
        new Batches(List.of(), rows).finish();
      }
    }
  }

  private String database() {
    return profile.required("dbname", "database");
  }

  private String location(String database) {
    String host = profile.required("host");
    long port = profile.number("port").orElse(dialect == Dialect.REDSHIFT ? 5439L : 5432L);
    return (host.contains(":") ? "[" + host + "]" : host) + ":" + port + "/" + database;
  }
}
