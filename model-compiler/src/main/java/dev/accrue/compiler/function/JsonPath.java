package dev.accrue.compiler.function;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.google.common.base.CharMatcher;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A way into a JSON document: each step is a member's name or an element's index. */
record JsonPath(List<Object> steps) {
  static final JsonPath ROOT = new JsonPath(List.of());

  private static final Pattern STEP =
      Pattern.compile(
          "\\G(?:\\.\"([^\"\\\\]*)\"|\\['([^'\"\\\\]*)']|\\.([^.\\[\\]\"*\\\\]+)|\\[(\\d{1,9})])");

  JsonPath {
    steps = List.copyOf(steps);
    if (steps.stream()
        .anyMatch(
            step ->
                step instanceof Integer index
                    ? index < 0
                    : CharMatcher.anyOf("\"\\").matchesAnyOf(step.toString()))) {
      throw new AccrueException(
          ErrorCode.SQL_MEANING,
          "a JSON path can't have a negative index, a double quote or a backslash");
    }
  }

  static JsonPath parse(String text) {
    List<Object> steps = new ArrayList<>();
    Matcher step = STEP.matcher(text).region(Math.min(1, text.length()), text.length());
    int end = 1;
    while (step.find()) {
      String name = step.group(step.group(1) != null ? 1 : step.group(2) != null ? 2 : 3);
      steps.add(name != null ? name : Integer.valueOf(step.group(4)));
      end = step.end();
    }
    if (!text.startsWith("$") || end < text.length()) {
      throw new AccrueException(
              ErrorCode.UNSUPPORTED, "can't use the JSON path " + ValueText.quoted(text))
          .withHelp(
              "a path has names and indexes, like '$.items[0].id'; wildcards and filters are not supported");
    }
    return new JsonPath(steps);
  }

  JsonPath then(JsonPath rest) {
    return new JsonPath(Stream.concat(steps.stream(), rest.steps.stream()).toList());
  }

  /**
   * Moves a parser that stands on a document's first token to the value; false if there is none.
   */
  boolean seek(JsonParser parser) throws IOException {
    for (Object step : steps) {
      if (parser.currentToken()
          != (step instanceof String ? JsonToken.START_OBJECT : JsonToken.START_ARRAY)) {
        return false;
      }
      for (int index = 0; ; index++) {
        if (parser.nextToken().isStructEnd()) {
          return false;
        }
        Object here = step instanceof String ? parser.currentName() : index;
        if (step instanceof String) {
          parser.nextToken();
        }
        if (here.equals(step)) {
          break;
        }
        parser.skipChildren();
      }
    }
    return true;
  }

  @Override
  public String toString() {
    return steps.stream()
        .map(
            step ->
                step instanceof String name
                    ? (name.matches("[A-Za-z_]\\w*") ? "." + name : ".\"" + name + '"')
                    : "[" + step + "]")
        .collect(joining("", "$", ""));
  }
}
