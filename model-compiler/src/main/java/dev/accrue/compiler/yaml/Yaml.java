package dev.accrue.compiler.yaml;

import com.google.common.collect.Lists;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.io.StringReader;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.DumperOptions;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/** Reads and writes YAML 1.1, as dbt does. Dates stay the text that they were written as. */
public final class Yaml {
  private static final int MAX_CHARACTERS = 64_000_000;
  private static final int MAX_VALUES = 2_000_000;
  private static final int MAX_DEPTH = 100;

  private static final String NO_BREAK_SPACE = "\u00a0";
  private static final String NO_BREAK_HELP =
      "replace the file's no-break spaces, which come with text copied from a web page";

  /**
   * To YAML a no-break space is a letter, so indentation or a mark before one ends up in a name.
   */
  private static final Pattern LOST_STRUCTURE =
      Pattern.compile("(?:-|[\\w+.-]+:)?" + NO_BREAK_SPACE);

  /**
   * The library's complaints that quote nothing but punctuation. Any other may quote a password.
   */
  private static final Pattern QUOTES_NOTHING =
      Pattern.compile(
          "[a-z ]+ are not allowed here|could not find expected ':'|but found another document"
              + "|found unexpected (end of stream|document separator)|found character '\\\\t.*"
              + "|expected [^(]+, but (found|got) '?(<[a-z ]+>|[-?:,\\[\\]{}])'?");

  /** A question mark that isn't the sign of a complex key, which stands alone before the key. */
  private static final Pattern QUESTION_MARK =
      Pattern.compile("\\?(?=\\S)|(?<=[^\\s\\-,{\\[] {0,8})\\?");

  /** SnakeYAML ends a bare value in brackets at a question mark, and dbt's reader doesn't. */
  private final String questionMark;

  private final String file;
  private final Scalars scalars = new Scalars();
  private int values;

  private Yaml(String file, String text) {
    this.file = file;
    questionMark =
        Character.toString(
            IntStream.rangeClosed(0xE000, 0xF8FF)
                .filter(unused -> text.indexOf(unused) < 0)
                .findFirst()
                .orElse('?'));
  }

  /** A document of keys and values; an empty one has none. */
  public static Mapping mapping(String text, String file) {
    Object value = value(text, file);
    if (value != null && !(value instanceof Mapping)) {
      throw new AccrueException(
          ErrorCode.PROJECT, Location.of(file, 1), "expected keys with values, as in 'name: x'");
    }
    return value == null ? Mapping.empty(Location.of(file)) : (Mapping) value;
  }

  public static @Nullable Object value(String text, String file) {
    LoaderOptions options = new LoaderOptions();
    options.setCodePointLimit(MAX_CHARACTERS);
    options.setMaxAliasesForCollections(MAX_VALUES);
    options.setNestingDepthLimit(MAX_DEPTH);
    try {
      Yaml reader = new Yaml(file, text);
      String masked =
          text.contains("?") ? QUESTION_MARK.matcher(text).replaceAll(reader.questionMark) : text;
      Node root = new org.yaml.snakeyaml.Yaml(options).compose(new StringReader(masked));
      return root == null ? null : reader.convert(root, 0);
    } catch (MarkedYAMLException e) {
      throw syntaxError(e, text, file);
    } catch (YAMLException e) {
      throw new AccrueException(
          ErrorCode.PROJECT, Location.of(file), "bad YAML: " + e.getMessage());
    }
  }

  public static String write(@Nullable Object value) {
    DumperOptions options = new DumperOptions();
    options.setDefaultFlowStyle(DumperOptions.FlowStyle.BLOCK);
    return new org.yaml.snakeyaml.Yaml(options).dump(value);
  }

  /** Leaves out the library's excerpt of the line, which may hold a secret. */
  private static AccrueException syntaxError(MarkedYAMLException e, String text, String file) {
    Mark mark = e.getProblemMark();
    String context =
        e.getContext() == null || e.getContextMark() == null
            ? ""
            : " (" + e.getContext() + " from line " + (e.getContextMark().getLine() + 1) + ")";
    String line = text.lines().skip(mark.getLine()).findFirst().orElse("");
    String problem = String.valueOf(e.getProblem());
    boolean isShown = QUOTES_NOTHING.matcher(problem).matches();
    if (!isShown) {
      problem =
          problem.startsWith("found undefined alias")
              ? "a value that starts with * refers to an anchor, and there is none of that name"
              : "a character here has a special meaning";
    }
    return new AccrueException(
            ErrorCode.PROJECT,
            new Location(file, mark.getLine() + 1, mark.getColumn() + 1),
            "bad YAML: " + problem + context)
        .withHelp(
            line.matches(".*[:-] +\\{[{%].*")
                ? "put quotes around a value with Jinja"
                : text.contains(NO_BREAK_SPACE)
                    ? NO_BREAK_HELP
                    : isShown ? null : "put single quotes around the value");
  }

  private @Nullable Object convert(Node node, int depth) {
    if (++values > MAX_VALUES || depth > MAX_DEPTH) {
      throw new AccrueException(
          ErrorCode.PROJECT,
          place(node),
          "the YAML expands past " + MAX_VALUES + " values or " + MAX_DEPTH + " levels");
    } else if (node instanceof SequenceNode list) {
      return list.getValue().stream().map(item -> convert(item, depth + 1)).toList();
    } else if (node instanceof MappingNode map) {
      return mapping(map, depth + 1);
    }

    Object value = scalars.value((ScalarNode) node);
    return value instanceof String text ? unmasked(text) : value;
  }

  private String unmasked(String text) {
    return text.replace(questionMark, "?");
  }

  private void requireSpaces(ScalarNode node) {
    if (node.isPlain() && LOST_STRUCTURE.matcher(node.getValue()).lookingAt()) {
      throw new AccrueException(
              ErrorCode.PROJECT, place(node), "bad YAML: a no-break space stands for a space")
          .withHelp(NO_BREAK_HELP);
    }
  }

  private Mapping mapping(MappingNode map, int depth) {
    Mapping.Builder merged = new Mapping.Builder(place(map));
    Mapping.Builder own = new Mapping.Builder(place(map));
    for (NodeTuple entry : map.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw new AccrueException(
                ErrorCode.PROJECT, place(entry.getKeyNode()), "bad YAML: a key must be plain text")
            .withHelp("put quotes around a value with Jinja");
      }
      requireSpaces(key);
      Object value = convert(entry.getValueNode(), depth);
      if (!key.getTag().equals(Tag.MERGE)) {
        own.put(unmasked(key.getValue()), value, place(key));
        continue;
      }
      for (Object base :
          value instanceof List<?> list ? Lists.reverse(list) : Arrays.asList(value)) {
        if (!(base instanceof Mapping inherited)) {
          throw new AccrueException(
              ErrorCode.PROJECT, place(key), "bad YAML: '<<' needs keys with values");
        }
        merged.putAll(inherited);
      }
    }
    return merged.putAll(own.build()).build();
  }

  private Location place(Node node) {
    return Location.of(file, node.getStartMark().getLine() + 1);
  }

  private static final class Scalars extends SafeConstructor {
    Scalars() {
      super(new LoaderOptions());
    }

    @Nullable Object value(ScalarNode node) {
      Tag tag = node.getTag();
      // In YAML 1.1 a float has a point: 1e3 is text, as a password or a hash may well be.
      boolean isFloat = tag.equals(Tag.FLOAT) && node.getValue().contains(".");
      if (!isFloat && !List.of(Tag.INT, Tag.BOOL, Tag.NULL).contains(tag)) {
        return node.getValue();
      }
      try {
        Object value = constructObject(node);
        return value instanceof Integer small ? (Object) small.longValue() : value;
      } catch (NumberFormatException e) {
        return node.getValue();
      }
    }
  }
}
