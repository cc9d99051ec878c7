package dev.accrue.compiler.jinja;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.io.Resources;
import dev.accrue.compiler.context.BaseContext;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Location;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.WarehouseAccess;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TemplateTest {
  private static SqlText render(String source) {
    Globals globals =
        new BaseContext(Map.of(), false, InstantSource.system(), WarehouseAccess.NONE);
    return new Rendering(globals).render(Template.parse(source, Location.of("t.sql")));
  }

  /** The expected texts are those of Jinja2 3.1.6 in its sandbox; null is where it fails. */
  @TestFactory
  List<DynamicTest> rendersAsJinja2Does() throws IOException {
    List<DynamicTest> tests = new ArrayList<>();
    for (JsonNode example : examples()) {
      String source = example.get("template").asText();
      tests.add(DynamicTest.dynamicTest(source, () -> check(source, example.get("expected"))));
    }
    return tests;
  }

  private static List<JsonNode> examples() throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<JsonNode> examples = new ArrayList<>();
    for (String file : List.of("jinja/basics.jsonl", "jinja/python.jsonl")) {
      for (String line : Resources.readLines(Resources.getResource(file), StandardCharsets.UTF_8)) {
        examples.add(json.readTree(line));
      }
    }
    return examples;
  }

  private static void check(String source, JsonNode expected) {
    if (expected.isNull()) {
      assertThatThrownBy(() -> render(source), source)
          .isInstanceOf(AccrueException.class)
          .hasMessageStartingWith("t.sql:1: ");
    } else {
      assertThat(render(source).text()).as(source).isEqualTo(expected.asText());
    }
  }

  @Test
  void eachRenderedLineKnowsItsLineInTheTemplate() {
    SqlText sql =
        render(
            """
            {% set columns = [
              'a', 'b'] -%}
            select
            {%- for c in columns %}
              {{ c }},
            {%- endfor %}
              {{ 'x,\\ny' }}
            {# gone
            #}from t
            """);
    assertThat(sql.text().lines()).containsExactly("select", "  a,", "  b,", "  x,", "y", "from t");
    assertThat(sql.templateLines()).containsExactly(3, 5, 5, 7, 7, 9);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          {% if x %}¶{% for a in b %}¶{% endfor %}; t.sql:1: this {% if %} is never closed
          a¶¶{% endfor %}; t.sql:3: this {% endfor %} doesn't match
          {% if x %}¶{% for a in b %}¶{% endif %}; t.sql:3: this {% endif %} doesn't match
          a¶{% fro a in b %}; t.sql:2: unknown Jinja tag 'fro' (did you mean 'for'?)
          {{ f(a,¶b c) }}; t.sql:2: expected ',' or ')'
          {% set columns = [] %}¶{{ colums.pop() }}; t.sql:2: 'colums' is undefined (did you mean 'columns'?)
          {% macro m() %}¶{{ m() }}{% endmacro %}{{ m() }}; t.sql:2: macros call each other more than 100 deep
          {{ 'ab' * 10 ** 12 }}; t.sql:1: a text grew past the limit
          {% for i in range(99) %}{{ 'a' * 10 ** 6 }}{% endfor %}; t.sql:1: a text grew past the limit
          {{ [1] * 10 ** 12 }}; t.sql:1: a list grew past the limit
          {{ 2 ** 64 }}; t.sql:1: a number is too large
          {% set r = range(9999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}; t.sql:1: the template takes more than
          {% set l = [] %}{% do l.append(l) %}{{ l }}; t.sql: the template, or a value in it, is nested too deeply
          {{ env_var('DBT_ENV_SECRET_KEY') }}; t.sql:1: DBT_ENV_SECRET_KEY is a secret
          """)
  void faultsAndLimitsNameTheirLine(String source, String message) {
    assertThatThrownBy(() -> render(source.replace('¶', '\n')))
        .isInstanceOf(AccrueException.class)
        .hasMessageStartingWith(message);
  }

  @Test
  void tagsNestedTooDeeplyAreRefused() {
    assertThatThrownBy(() -> render("{% if 1 %}".repeat(50_000) + "{% endif %}".repeat(50_000)))
        .isInstanceOf(AccrueException.class)
        .hasMessageContaining("nested too deeply");
  }

  @Test
  void aDamagedTemplateEndsInTextOrInAClearError() throws IOException {
    List<String> sources = new ArrayList<>();
    for (JsonNode example : examples()) {
      sources.add(example.get("template").asText());
    }
    Random random = new Random(3);
    int refused = 0;
    for (int i = 0; i < 10_000; i++) {
      StringBuilder source = new StringBuilder(sources.get(random.nextInt(sources.size())));
      String donor = sources.get(random.nextInt(sources.size()));
      int at = random.nextInt(source.length());
      int from = random.nextInt(donor.length());
      source.replace(
          at,
          at + random.nextInt(4),
          donor.substring(from, Math.min(donor.length(), from + random.nextInt(6))));
      try {
        render(source.toString());
      } catch (AccrueException e) {
        assertThat(e).as("%s", source).hasMessageStartingWith("t.sql");
        refused++;
      } catch (RuntimeException e) {
        throw new AssertionError(source.toString(), e);
      }
    }
    assertThat(refused).isBetween(1000, 9500);
  }

  @Test
  void returnLeavesTheMacroWithATypedValue() {
    String source =
        """
        {% macro first_even(all) %}{% for n in all %}{% if n is even %}{{ return([n]) }}{% endif %}
        {% endfor %}{{ exceptions.raise_compiler_error('none') }}{% endmacro -%}
        {{ first_even([1, 4, 6])[0] + 1 }}""";
    assertThat(render(source).text()).isEqualTo("5");
  }
}
