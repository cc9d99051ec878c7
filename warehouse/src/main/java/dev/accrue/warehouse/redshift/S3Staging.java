package dev.accrue.warehouse.redshift;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.function.Literals;
import dev.accrue.compiler.function.ValueText;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import dev.accrue.warehouse.DerivedNames;
import dev.accrue.warehouse.Profile;
import dev.accrue.warehouse.Stored;
import dev.accrue.warehouse.jdbc.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.List;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import software.amazon.awssdk.core.sync.RequestBody;

/** Loads rows by way of a file in S3, which is deleted afterwards. */
final class S3Staging {
  private static final Logger LOG = LoggerFactory.getLogger(S3Staging.class);
  private static final Pattern URL = Pattern.compile("s3://([^/]+)/?(.*?)/?");

  private final Aws aws;
  private final String bucket;
  private final String prefix;
  private final String role;

  /** Writes an empty file, so that a wrong bucket shows now and not at the first large load. */
  S3Staging(String url, Profile profile, Aws aws) {
    Matcher parts = URL.matcher(url);
    if (!parts.matches()) {
      throw new AccrueException(
          ErrorCode.CONNECTION_SETTINGS,
          "'s3_staging' in profiles.yml must look like s3://bucket/folder");
    }
    this.aws = aws;
    bucket = parts.group(1);
    prefix = parts.group(2).isEmpty() ? "" : parts.group(2) + "/";
    role =
        profile
            .text("copy_iam_role")
            .filter(arn -> !arn.equals("default"))
            .map(S3Staging::string)
            .orElse("default");
    delete(upload(new byte[0]));
  }

  void copy(Session session, String table, List<Column> columns, List<List<@Nullable Object>> rows)
      throws SQLException {
    // COPY takes any field that equals the marker for NULL, quoted or not.
    String nullMarker = "null" + DerivedNames.unique();
    String key = upload(csv(columns, rows, nullMarker));
    try {
      session.update(
          "copy %s from %s iam_role %s format as csv gzip null as '%s' dateformat 'auto' timeformat 'auto' compupdate off statupdate off"
              .formatted(table, string("s3://" + bucket + "/" + key), role, nullMarker));
    } finally {
      delete(key);
    }
  }

  private String upload(byte[] content) {
    String key = prefix + "accrue-" + UUID.randomUUID() + ".csv.gz";
    Aws.call(
        "write to s3://" + bucket + "/" + prefix,
        () -> aws.s3().putObject(r -> r.bucket(bucket).key(key), RequestBody.fromBytes(content)));
    return key;
  }

  private void delete(String key) {
    try {
      Aws.call(
          "delete s3://" + bucket + "/" + key,
          () -> aws.s3().deleteObject(r -> r.bucket(bucket).key(key)));
    } catch (AccrueException e) {
      LOG.warn("{}", e.getMessage());
    }
  }

  private static byte[] csv(
      List<Column> columns, List<List<@Nullable Object>> rows, String nullMarker) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (var out = new OutputStreamWriter(new GZIPOutputStream(bytes), UTF_8)) {
      for (List<@Nullable Object> row : rows) {
        StringJoiner line = new StringJoiner(",", "", "\n");
        for (int column = 0; column < columns.size(); column++) {
          Object value = row.get(column);
          line.add(value == null ? nullMarker : field(columns.get(column).type(), value));
        }
        out.write(line.toString());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private static String field(SqlType type, Object value) {
    return switch (type.kind()) {
      case BYTES -> '"' + HexFormat.of().formatHex((byte[]) value) + '"';
      case DATETIME, TIMESTAMP ->
          ValueText.format(type, value).replace('T', ' ').replace("Z", "+00");
      case INTERVAL -> Stored.interval(value);
      default -> '"' + ValueText.format(type, value).replace("\"", "\"\"") + '"';
    };
  }

  private static String string(String text) {
    return Literals.string(Dialect.REDSHIFT, text);
  }
}
