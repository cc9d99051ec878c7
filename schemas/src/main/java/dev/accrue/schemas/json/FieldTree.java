package dev.accrue.schemas.json;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.io.SerializedString;
import com.google.common.base.CharMatcher;
import dev.accrue.compiler.source.FieldNames;
import dev.accrue.compiler.source.FieldNames.Likeness;
import dev.accrue.schemas.value.InvalidValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One place in a document: the fields that take its value, and the wanted places inside it. */
final class FieldTree {
  private static final int MAX_NAMES = 2000;
  private static final int MAX_NAME_LENGTH = 200;
  private static final CharMatcher PRINTABLE = CharMatcher.inRange(' ', '~');

  /** A producer's field name, and what it fills. */
  static final class Name {
    final String text;

    /** Null if nothing wants it. */
    final @Nullable FieldTree child;

    final @Nullable Likeness likeness;
    private final @Nullable SerializedString spelling;

    /** Events mostly keep their order, and checking a guess is faster than looking a name up. */
    private @Nullable Name follower;

    private Name(String text, @Nullable FieldTree child, @Nullable Likeness likeness) {
      this.text = text;
      this.child = child;
      this.likeness = likeness;
      spelling = PRINTABLE.matchesAllOf(text) ? new SerializedString(text) : null;
    }
  }

  final String name;
  final JsonField[] fields;
  final FieldTree[] children;

  /** Those of this place and of all inside it. */
  final int[] vectors;

  /** Stands before an object's first name. */
  final Name start = new Name("", null, null);

  /**
   * How well the name matched that filled this place in the object being read; null if none did.
   */
  @Nullable Likeness filledBy;

  /** What was wrong with that value, kept in case a better name follows. */
  @Nullable InvalidValue problem;

  /** The vectors' sizes before that value. */
  final int[] sizesBefore;

  /** The number of the last document that had this place. */
  long seenIn;

  private final List<String> childNames;
  private final FieldNames finder;
  private final Consumer<String> unknown;
  private final Map<String, Name> names = new HashMap<>();

  /** The tree of a whole document; {@code unknown} hears of its fields that nothing wants. */
  FieldTree(List<JsonField> wanted, Consumer<String> unknown) {
    this("", wanted, 0, unknown);
  }

  private FieldTree(String name, List<JsonField> wanted, int depth, Consumer<String> unknown) {
    this.name = name;
    this.unknown = unknown;
    fields =
        wanted.stream().filter(field -> field.path().size() == depth).toArray(JsonField[]::new);
    vectors = wanted.stream().mapToInt(JsonField::vector).toArray();
    sizesBefore = new int[vectors.length];
    Map<String, List<JsonField>> deeper = new LinkedHashMap<>();
    for (JsonField field : wanted) {
      if (field.path().size() > depth) {
        deeper.computeIfAbsent(field.path().get(depth), step -> new ArrayList<>()).add(field);
      }
    }
    childNames = List.copyOf(deeper.keySet());
    finder = new FieldNames(childNames);
    children =
        deeper.entrySet().stream()
            .map(step -> new FieldTree(step.getKey(), step.getValue(), depth + 1, other -> {}))
            .toArray(FieldTree[]::new);
  }

  /** The place that a path of this tree leads to. */
  FieldTree at(List<String> path) {
    return path.isEmpty()
        ? this
        : children[childNames.indexOf(path.get(0))].at(path.subList(1, path.size()));
  }

  /** Reads an object's next name; null at its end. */
  @Nullable Name next(JsonParser parser, Name previous) throws IOException {
    Name guess = previous.follower;
    if (guess == null || guess.spelling == null) {
      parser.nextToken();
    } else if (parser.nextFieldName(guess.spelling)) {
      return guess;
    }
    if (!parser.hasToken(JsonToken.FIELD_NAME)) {
      return null;
    }
    Name found = named(parser.currentName());
    previous.follower = found.text.length() > MAX_NAME_LENGTH ? null : found;
    return found;
  }

  Name named(String text) {
    Name known = names.get(text);
    if (known != null) {
      return known;
    }
    FieldNames.Match match = finder.find(text);
    if (match == null) {
      unknown.accept(text);
    }
    Name found =
        match == null
            ? new Name(text, null, null)
            : new Name(text, children[match.position()], match.likeness());
    if (names.size() == MAX_NAMES) {
      names.clear();
      start.follower = null;
    }
    if (text.length() <= MAX_NAME_LENGTH) {
      names.put(text, found);
    }
    return found;
  }
}
