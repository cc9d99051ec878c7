package dev.accrue.warehouse.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.TestPostgres;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Redshift as its real driver sees it: a loopback relay to PostgreSQL that checks passwords,
 * refuses what {@link RedshiftLint} finds, rewrites what only Redshift knows, and injects faults.
 */
public final class RedshiftStandIn implements AutoCloseable {
  public enum Fault {
    /** A transaction that moves the ledger commits, and the connection breaks before the reply. */
    LOST_COMMIT_REPLY,
    /** Such a transaction fails at its commit with error 1023. */
    CONFLICT,
    /** The connection breaks while rows are staged. */
    BROKEN_STAGING,
    /** A DROP fails because another transaction dropped a table that hangs on the same view. */
    CONCURRENT_DROP,
    /** A look at the catalog meets a table that is being dropped. */
    VANISHING_RELATION
  }

  static final String PASSWORD = "stand-in-secret";

  private static final Pattern COPY =
      Pattern.compile(
          "copy (\\S+) from 's3:/(\\S+)' iam_role (?:default|'arn:\\S+') format as csv gzip null as ('\\w+').*");
  private static final Map<String, String> REWRITES =
      Map.of(
          "\\sdiststyle (all|even|auto|key distkey \\([^)]*\\))",
          "",
          "\\s(compound |interleaved )?sortkey \\([^)]*\\)",
          "",
          "\\s(with no schema binding|backup no)\\b",
          "",
          "^alter materialized view \\S+ auto refresh \\w+",
          "select 1",
          "\\sauto refresh (yes|no)",
          "",
          "\\bnvl\\(",
          "coalesce(",
          "\\bvarchar\\(max\\)",
          "varchar(65535)",
          "\\bvarbyte(\\(\\d+\\))?",
          "bytea",
          "(?<=\" |as )super\\b",
          "jsonb",
          "\\b(dateadd|datediff|date_part)\\((\\w+),",
          "$1('$2',");

  final Queue<Fault> faults = new ConcurrentLinkedQueue<>();

  /** Whether this is a cluster of one node, which sends at most 1,000 rows at a time. */
  volatile boolean hasOneNode;

  private final String database = TestPostgres.shared().newDatabase();
  private final List<String> statements = Collections.synchronizedList(new ArrayList<>());
  private final ServerSocket server;
  private final AwsStandIn aws = new AwsStandIn();

  public RedshiftStandIn() {
    try (Connection connection = TestPostgres.shared().connect(database);
        Statement statement = connection.createStatement();
        InputStream setUp = getClass().getResourceAsStream("catalog.sql")) {
      statement.execute(new String(setUp.readAllBytes(), UTF_8));
      server = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    } catch (IOException | SQLException e) {
      throw new IllegalStateException(e);
    }
    Relay.daemon(
        () -> {
          while (!server.isClosed()) {
            Relay relay = new Relay(this, server.accept());
            Relay.daemon(relay::run);
          }
        });
  }

  /** An output of {@code profiles.yml}, with dummy AWS keys for this stand-in's endpoint. */
  public Map<String, Object> profile() {
    Map<String, Object> profile = new HashMap<>(TestPostgres.shared().profile(database));
    profile.putAll(
        Map.of(
            "type",
            "redshift",
            "port",
            server.getLocalPort(),
            "password",
            PASSWORD,
            "sslmode",
            "disable",
            "region",
            "eu-west-1",
            "aws_endpoint",
            aws.endpoint(),
            "access_key_id",
            AwsStandIn.KEY_ID,
            "secret_access_key",
            "dummy"));
    return profile;
  }

  /** Each fault strikes once, at its next chance. */
  public void inject(Fault... injected) {
    faults.addAll(List.of(injected));
  }

  public List<Fault> pendingFaults() {
    return List.copyOf(faults);
  }

  /** All that clients have sent, before any rewriting. */
  public List<String> statements() {
    return List.copyOf(statements);
  }

  AwsStandIn aws() {
    return aws;
  }

  /** What PostgreSQL is to run in place of a client's statement. */
  String translate(String sql, boolean inTransaction) throws IOException {
    statements.add(sql);
    Optional<String> refusal = RedshiftLint.check(sql, inTransaction);
    if (refusal.isPresent()) {
      return "select cast($lint$Redshift would refuse " + refusal.get() + "$lint$ as int)";
    }
    if (sql.startsWith("drop ") && faults.remove(Fault.CONCURRENT_DROP)) {
      return "select fail('table 108 dropped by concurrent transaction')";
    }
    if (sql.contains("pg_attribute") && faults.remove(Fault.VANISHING_RELATION)) {
      return "select fail('could not open relation with OID 108')";
    }
    Matcher copy = COPY.matcher(sql);
    if (copy.matches()) {
      return "copy %s from '%s' (format csv, null %s)"
          .formatted(copy.group(1), aws.unzipped(copy.group(2)), copy.group(3));
    }
    String rewritten = sql.replace("current_namespace", "'" + database + "'");
    rewritten = commentOnMaterializedView(rewritten);
    for (Map.Entry<String, String> rewrite : new TreeMap<>(REWRITES).descendingMap().entrySet()) {
      rewritten = rewritten.replaceAll("(?i)" + rewrite.getKey(), rewrite.getValue());
    }
    return rewritten;
  }

  /** Redshift comments on either kind as a view. */
  private static String commentOnMaterializedView(String sql) {
    return sql.replaceFirst(
        "(?s)^comment on view (\\S+) is (.*)", "select comment_on_view(\\$n\\$$1\\$n\\$, $2)");
  }

  @Override
  public void close() throws IOException {
    server.close();
    aws.close();
  }
}
