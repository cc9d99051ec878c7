package dev.accrue.warehouse.redshift;

import com.google.common.base.Ascii;
import dev.accrue.compiler.type.TableName;
import dev.accrue.warehouse.Grant;
import dev.accrue.warehouse.jdbc.Session;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Reads a table's grants. Its access list names users and groups to everyone. The system view adds
 * roles, but shows an ordinary user only those that it has.
 */
final class RedshiftGrants {
  private static final String NAME = "(\"(?:[^\"]|\"\")*+\"|[^=/|\"]*+)";

  /** Such as {@code group analysts=r*w/owner}. No name means everyone; a star, the grant option. */
  private static final Pattern ITEM =
      Pattern.compile("(?:(group|role) )?" + NAME + "=([a-zA-Z*]*)/" + NAME);

  private static final Map<String, String> PRIVILEGES =
      Map.of(
          "r",
          "select",
          "a",
          "insert",
          "w",
          "update",
          "d",
          "delete",
          "x",
          "references",
          "D",
          "drop");

  private RedshiftGrants() {}

  /** The grants to others than the owner, each with whether it may be passed on. */
  static Map<Grant, Boolean> of(Session session, long oid, TableName table) throws SQLException {
    List<String> about =
        session
            .rows(
                "select array_to_string(relacl, '|'), pg_get_userbyid(relowner) from pg_catalog.pg_class where oid = "
                    + oid)
            .get(0);
    Map<Grant, Boolean> grants = parse(about.get(0));
    String listed =
        "select privilege_type, identity_type, identity_name, cast(admin_option as int)"
            + " from svv_relation_privileges where namespace_name = ? and relation_name = ?";
    for (List<String> row : session.rows(listed, table.schema(), table.name())) {
      String type = row.get(1).matches("group|role") ? row.get(1) : "";
      String name = row.get(1).equals("public") ? "public" : row.get(2);
      grants.putIfAbsent(
          new Grant(Ascii.toLowerCase(row.get(0)), type, name), row.get(3).equals("1"));
    }
    grants.keySet().removeIf(g -> g.granteeType().isEmpty() && g.grantee().equals(about.get(1)));
    return grants;
  }

  static Map<Grant, Boolean> parse(String accessList) {
    Map<Grant, Boolean> grants = new LinkedHashMap<>();
    for (MatchResult item : ITEM.matcher(accessList).results().toList()) {
      String name = item.group(2).replaceAll("^\"|\"$", "").replace("\"\"", "\"");
      String type = item.group(1) == null ? "" : item.group(1);
      PRIVILEGES.forEach(
          (letter, privilege) -> {
            if (item.group(3).contains(letter)) {
              grants.merge(
                  new Grant(privilege, type, name.isEmpty() ? "public" : name),
                  item.group(3).contains(letter + "*"),
                  Boolean::logicalOr);
            }
          });
    }
    return grants;
  }
}
