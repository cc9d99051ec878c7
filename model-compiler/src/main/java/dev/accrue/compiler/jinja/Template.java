package dev.accrue.compiler.jinja;

import com.google.common.collect.Maps;
import dev.accrue.compiler.diagnostic.Location;
import java.util.List;
import java.util.Map;

/** A parsed template, which threads may share. A {@link Rendering} runs it. */
public final class Template {
  /** The file name of templates that are part of Accrue. Their errors are placed at the caller. */
  public static final String BUILT_IN = "<built-in>";

  private final Location origin;
  private final Statement body;
  private final List<Macro> macros;
  private final Map<String, Statement> snapshots;

  private Template(
      Location origin, Statement body, List<Macro> macros, Map<String, Statement> snapshots) {
    this.origin = origin;
    this.body = body;
    this.macros = macros;
    this.snapshots = snapshots;
  }

  /** Parses text that starts at {@code origin}. */
  public static Template parse(String source, Location origin) {
    StatementParser parser = new StatementParser(origin.file());
    Statement body =
        Rendering.guarded(
            origin, () -> parser.sequence(Block.nest(Lexer.pieces(source, origin), origin.file())));
    return new Template(origin, body, parser.macros(), parser.snapshots());
  }

  /** Whether the text has anything to render. */
  public static boolean hasJinja(String text) {
    return text.contains("{{") || text.contains("{%") || text.contains("{#");
  }

  public List<Macro> macros() {
    return macros;
  }

  /** The bodies of its {@code snapshot} blocks, by name. */
  public Map<String, Template> snapshots() {
    return Maps.transformValues(
        snapshots, inner -> new Template(origin, inner, List.of(), Map.of()));
  }

  String file() {
    return origin.file();
  }

  Location origin() {
    return origin;
  }

  Statement body() {
    return body;
  }
}
