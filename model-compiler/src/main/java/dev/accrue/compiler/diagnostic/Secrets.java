package dev.accrue.compiler.diagnostic;

import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The secrets that this process has read. Accrue's own messages never quote one, but those of
 * drivers and servers may, so every {@link Diagnostic} and log line passes through {@link #hide}.
 * Like the log, this belongs to the whole process.
 */
public final class Secrets {
  private static final String MASK = "*****";

  private static final String NAME =
      "(?i:pass|passwd|password|passphrase|pwd|secret|token|(?:secret|private|access|api|keystore)[._-]?key|user\\.info|jaas\\.config)";
  private static final Pattern SECRET_SETTING = Pattern.compile(NAME + "$");

  /** A password in an address, in {@code user:password}, or among options such as JAAS's. */
  private static final List<Pattern> PARTS =
      List.of(
          Pattern.compile("(?:^|//)[^:/@\\s]*+:(?!//)(\\S+)@"),
          Pattern.compile(NAME + "\\s*=\\s*\"([^\"]*)"),
          Pattern.compile(NAME + "\\s*=\\s*'([^']*)"),
          Pattern.compile(NAME + "\\s*=\\s*([^\\s\"';&]+)"));

  /** Masking a word such as "postgres" would garble messages, and so give the password away. */
  private static final Pattern EVERYDAY_TEXT = Pattern.compile("(?s).{0,5}|[a-z]{6,8}");

  /** The longest first, so that none is left half hidden by a part of it. */
  private static final Set<String> KNOWN =
      new ConcurrentSkipListSet<>(
          Comparator.comparingInt(String::length).reversed().thenComparing(text -> text));

  private Secrets() {}

  public static void add(String secret) {
    if (!EVERYDAY_TEXT.matcher(secret.strip()).matches()) {
      KNOWN.add(secret.strip());
    }
  }

  /** Finds the secrets among nested settings, by their names and their shapes. */
  public static void addFrom(Map<?, ?> settings) {
    addFrom("", settings);
  }

  private static void addFrom(String name, @Nullable Object value) {
    if (value instanceof Map<?, ?> nested) {
      nested.forEach((key, item) -> addFrom(name + "." + key, item));
    } else if (value instanceof List<?> items) {
      items.forEach(item -> addFrom(name, item));
    } else if (value != null) {
      String text = value.toString();
      if (SECRET_SETTING.matcher(name).find()) {
        add(text);
        add(name.endsWith("user.info") ? text.substring(text.indexOf(':') + 1) : text);
      }
      PARTS.forEach(part -> part.matcher(text).results().forEach(found -> add(found.group(1))));
    }
  }

  public static String hide(String text) {
    for (String secret : KNOWN) {
      text = text.replace(secret, MASK);
    }
    return text;
  }
}
