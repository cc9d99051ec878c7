package dev.accrue.warehouse.duckdb;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.type.Batch;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.jdbc.JdbcWarehouse;
import dev.accrue.warehouse.jdbc.Session;
import dev.accrue.warehouse.jdbc.Vendor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.duckdb.DuckDBConnection;
import org.duckdb.DuckDBDriver;
import org.jspecify.annotations.Nullable;

/** One DuckDB database, from the settings of a dbt-duckdb profile. */
public final class DuckDb implements Vendor {
  private static final String IN_MEMORY = ":memory:";
  private static final Pattern CONFLICT =
      Pattern.compile("(?is)TransactionContext Error.*conflict");

  private final Profile profile;
  private final Path projectDir;
  private final String path;
  private @Nullable DuckDBConnection first;

  private DuckDb(Profile profile, Path projectDir) {
    this.profile = profile;
    this.projectDir = projectDir;
    path = resolve(profile.text("path").orElse(IN_MEMORY));
  }

  public static Warehouse open(Profile profile, Path projectDir) {
    return new JdbcWarehouse(
        new DuckDb(profile, projectDir), new DuckDbCatalog(), DuckDbLoader::new);
  }

  @Override
  public Dialect dialect() {
    return Dialect.DUCKDB;
  }

  @Override
  public String address() {
    // What follows a question mark can be a token.
    return "DuckDB at " + path.replaceFirst("\\?.*", "");
  }

  @Override
  public String timeZone() {
    return timeZone(profile);
  }

  /** The zone that the profile sets, or else UTC, where DuckDB itself would take the machine's. */
  public static String timeZone(Profile profile) {
    return Stream.of("settings", "config_options")
        .flatMap(group -> profile.map(group).entrySet().stream())
        .filter(setting -> setting.getKey().equalsIgnoreCase("timezone"))
        .map(setting -> String.valueOf(setting.getValue()))
        .findFirst()
        .orElse("UTC");
  }

  @Override
  public synchronized Connection connect() throws SQLException {
    if (first == null) {
      first = start();
    }
    Session session = new Session(first.duplicate());
    for (Map.Entry<String, Object> setting : profile.map("settings").entrySet()) {
      session.update(
          "set " + dialect().quote(setting.getKey()) + " = " + string(setting.getValue()));
    }
    session.update("set TimeZone = " + string(timeZone()) + "; set Calendar = 'gregorian'");
    return session.connection();
  }

  /** Its connections are objects in this process, and cost next to nothing. */
  @Override
  public int maxConnections() {
    return Integer.MAX_VALUE;
  }

  @Override
  public Failure classify(SQLException failure) {
    String message = String.valueOf(failure.getMessage());
    if (CONFLICT.matcher(message).find()) {
      return Failure.CONFLICT;
    }
    boolean passes = message.contains("Could not set lock") || message.contains("No space left");
    return passes ? Failure.OUTAGE : Failure.REFUSAL;
  }

  @Override
  public String message(SQLException failure) {
    // The driver puts a line of its own before DuckDB's.
    return Vendor.super.message(failure).replaceFirst("^.*pending query result\\nError: ", "");
  }

  @Override
  public void query(Session session, String select, Consumer<Batch> rows) throws SQLException {
    DuckDbResults.query(session, "begin", select, rows);
  }

  @Override
  public void queryReadOnly(Session session, String select, Consumer<Batch> rows)
      throws SQLException {
    ReadOnlyQueries.check(session, select);
    DuckDbResults.query(session, "begin transaction read only", select, rows);
  }

  /** All that is in the file is in its copies too, but only a moved file keeps its inode. */
  @Override
  public String identity(Session session) {
    if (!isFile(path)) {
      return "duckdb";
    }
    Path file = Path.of(path);
    boolean hasInodes = file.getFileSystem().supportedFileAttributeViews().contains("unix");
    try {
      return "duckdb:" + Files.getAttribute(file, hasInodes ? "unix:ino" : "creationTime");
    } catch (IOException e) {
      throw new AccrueException(
          ErrorCode.FILE, "can't read the attributes of " + address() + ": " + e, e);
    }
  }

  @Override
  public synchronized void close() {
    if (first != null) {
      new Session(first).close();
    }
  }

  private DuckDBConnection start() throws SQLException {
    Properties options = new Properties();
    options.put(DuckDBDriver.JDBC_STREAM_RESULTS, "true");
    options.put("autoinstall_known_extensions", "false");
    // DuckDB would take 80% of the machine; past this limit it spills to disk.
    options.put(
        "memory_limit", Math.max(1024, 256 * Runtime.getRuntime().availableProcessors()) + "MiB");
    profile.map("config_options").forEach((key, value) -> options.put(key, String.valueOf(value)));
    if (isFile(path)) {
      try {
        Files.createDirectories(Path.of(path).resolveSibling(""));
      } catch (IOException e) {
        throw new AccrueException(
            ErrorCode.FILE, "can't make the folder for " + address() + ": " + e, e);
      }
    }
    DuckDBConnection connection =
        new DuckDBDriver().connect("jdbc:duckdb:" + path, options).unwrap(DuckDBConnection.class);
    try {
      DuckDbFunctions.register(connection);
      prepare(new Session(connection));
    } catch (SQLException | RuntimeException e) {
      connection.close();
      throw e;
    }
    return connection;
  }

  private void prepare(Session session) throws SQLException {
    session.update("set file_search_path = " + string(projectDir.toAbsolutePath()));
    for (Object extension : profile.list("extensions")) {
      String name = string(extension instanceof Map<?, ?> named ? named.get("name") : extension);
      if (session
          .values("select 1 from duckdb_extensions() where installed and extension_name = " + name)
          .isEmpty()) {
        session.update("install " + name);
      }
      session.update("load " + name);
    }
    for (Map<String, Object> secret : profile.maps("secrets")) {
      String name =
          dialect().quote(new Profile(secret).text("name").orElse("s" + DerivedNames.unique()));
      secret.remove("name");
      withoutEcho(session, "secrets", "create or replace secret " + name + options(secret));
    }
    for (Map<String, Object> attachment : profile.maps("attach")) {
      Profile attach = new Profile(attachment);
      String where = attach.required("path");
      attachment.keySet().retainAll(Set.of("type", "read_only", "secret"));
      withoutEcho(
          session,
          "attach",
          "attach if not exists "
              + string(where.contains("=") ? where : resolve(where))
              + attach.text("alias").map(alias -> " as " + dialect().quote(alias)).orElse("")
              + options(attachment));
    }
  }

  /** DuckDB's errors quote the statement, and these statements hold passwords. */
  private static void withoutEcho(Session session, String key, String sql) {
    try (Statement statement = session.statement()) {
      statement.execute(sql);
    } catch (SQLException e) {
      String kind = String.valueOf(e.getMessage()).replaceFirst("(?s):.*", "");
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "DuckDB refused an entry of '" + key + "' in profiles.yml: " + kind);
    }
  }

  private String options(Map<String, Object> options) {
    StringJoiner list = new StringJoiner(", ", " (", ")").setEmptyValue("");
    options.forEach((key, value) -> list.add(dialect().quote(key) + " " + string(value)));
    return list.toString();
  }

  private String resolve(String location) {
    return isFile(location) ? projectDir.toAbsolutePath().resolve(location).toString() : location;
  }

  private static boolean isFile(String location) {
    return !location.startsWith(IN_MEMORY) && !location.matches("(?s)\\w{2,}:.*");
  }

  static String string(@Nullable Object value) {
    return Literals.string(Dialect.DUCKDB, String.valueOf(value));
  }
}
