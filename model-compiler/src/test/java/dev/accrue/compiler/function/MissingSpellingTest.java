package dev.accrue.compiler.function;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.accrue.compiler.expr.Expr.Call;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** No dialect falls back on another, however alike the two are. */
class MissingSpellingTest {
  @ParameterizedTest
  @EnumSource
  void aNameThatOnlyOtherDialectsHaveIsRefused(Dialect dialect) {
    Set<String> own = new HashSet<>();
    Set<String> foreign = new HashSet<>();
    for (Spelling spelling : FunctionTable.INSTANCE.spellings()) {
      (spelling.dialects().contains(dialect) ? own : foreign).addAll(spelling.names());
    }
    foreign.removeAll(own);
    assertThat(foreign)
        .isNotEmpty()
        .allSatisfy(
            name ->
                assertThatThrownBy(() -> Functions.bind(dialect, name, List.of()))
                    .hasMessageContaining("not supported in " + dialect.adapterType() + " SQL"));
  }

  @ParameterizedTest
  @EnumSource
  void aTargetWithNoSqlOfItsOwnIsRefused(Dialect target) {
    Set<Dialect> others = EnumSet.complementOf(EnumSet.of(target));
    Entry entry = new Entry(new FunctionTable(), "f").sql("g()", others.toArray(Dialect[]::new));
    others.forEach(other -> assertThat(write(entry, other)).isEqualTo("g()"));
    assertThatThrownBy(() -> write(entry, target))
        .hasMessage("'f' has no faithful translation to " + target.adapterType());
  }

  private static String write(Entry entry, Dialect target) {
    Call call = new Call("f", List.of(), SqlType.INT64);
    return entry.write(new CallWriter(call, target, Object::toString, ""));
  }
}
