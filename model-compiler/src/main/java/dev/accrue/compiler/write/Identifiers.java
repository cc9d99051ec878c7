package dev.accrue.compiler.write;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.accrue.compiler.type.Dialect;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Names in written SQL: bare where every target allows that, since people read it. */
final class Identifiers {
  private static final Pattern PLAIN = Pattern.compile("[a-z_][a-z0-9_]*");

  private static final Pattern ODD = Pattern.compile("\\W");

  /** The words that any of the four targets keeps from some use as a name. */
  private static final Set<String> RESERVED =
      Set.copyOf(
          Splitter.on(CharMatcher.whitespace())
              .omitEmptyStrings()
              .splitToList(
                  """
                  aes128 aes256 all allowoverwrite analyse analyze and anti any array as asc asof
                  assert_rows_modified asymmetric at authorization az64 backup between binary
                  blanksasnull both by bytedict bzip2 case cast check collate collation column
                  columns concurrently connect constraint contains create credentials cross cube current
                  current_catalog current_date current_datetime current_role current_schema
                  current_time current_timestamp current_user current_user_id default deferrable
                  define deflate defrag delta delta32k desc describe disable distinct do else
                  emptyasnull enable encode encrypt encryption end enum escape except exclude exists
                  explicit extract false fetch following for foreign freeze from full generated glob
                  globaldict256 globaldict64k grant graph_table group grouping groups gzip hash
                  having identity if ignore ilike in initially inner intersect interval into is
                  isnull join lambda language lateral leading left like limit localtime
                  localtimestamp lookup lun luns lzo lzop map match_recognize merge minus mostly16
                  mostly32 mostly8 natural new no not notnull null nulls of off offline offset oid
                  old on only open or order outer over overlaps parallel partition percent
                  permissions pivot pivot_longer pivot_wider placing positional preceding primary
                  proto qualify range raw readratio recover recursive references rejectlog resort
                  respect restore returning right rollup row rows select semi session_user set show
                  similar snapshot some start struct summarize symmetric sysdate system system_user table
                  tablesample tag tdes text255 text32k then timestamp to top trailing treat true
                  truncatecolumns try_cast unbounded union unique unnest unpack unpivot user using
                  value values variadic verbose wallet when where window with within without
                  """));

  private Identifiers() {}

  static String write(Dialect target, String name) {
    return PLAIN.matcher(name).matches() && !RESERVED.contains(name) ? name : target.quote(name);
  }

  /** A name of the writer's own choice, close to {@code wanted}, whose lower case is free. */
  static String unique(String wanted, Predicate<String> taken) {
    // Short enough for PostgreSQL to keep a suffix, and with nothing that BigQuery refuses.
    String plain = ODD.matcher(wanted).replaceAll("_");
    String stem = plain.substring(0, Math.min(plain.length(), 56));
    String name = stem;
    for (int i = 1; name.isEmpty() || taken.test(key(name)); i++) {
      name = stem + "_" + i;
    }
    return name;
  }

  static String key(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
