package dev.accrue.compiler.bind;

import dev.accrue.compiler.bind.Scope.Field;
import dev.accrue.compiler.bind.Scope.Range;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.diagnostic.UnknownColumnException;
import dev.accrue.compiler.expr.Expr;
import dev.accrue.compiler.function.Functions;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.SqlType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Looks up names. Errors have no location; the caller knows the place. */
final class Names {
  private final Binding binding;

  Names(Binding binding) {
    this.binding = binding;
  }

  /** The one field of this name, if there is any. */
  @Nullable Field field(List<Field> fields, String name) {
    Field found = null;
    for (Field field : fields) {
      if (binding.sameName(field.name(), name)) {
        if (found != null && !found.expr().equals(field.expr())) {
          throw new AccrueException(ErrorCode.SQL_MEANING, "column '" + name + "' is ambiguous")
              .withHelp("put its table's name before it, or give the columns different names");
        }
        found = field;
      }
    }
    return found;
  }

  /** The entry of this level's FROM clause that exactly these parts name. */
  @Nullable Range range(Scope level, List<String> parts) {
    List<Range> found = level.ranges().stream().filter(r -> endsWith(r.path(), parts)).toList();
    if (found.size() > 1) {
      throw new AccrueException(
              ErrorCode.SQL_MEANING, "table '" + String.join(".", parts) + "' is ambiguous")
          .withHelp("give each table an alias of its own");
    }
    return found.isEmpty() ? null : found.get(0);
  }

  private boolean endsWith(List<String> path, List<String> parts) {
    int skipped = path.size() - parts.size();
    for (int i = 0; skipped >= 0 && i < parts.size(); i++) {
      if (!binding.sameName(path.get(skipped + i), parts.get(i))) {
        return false;
      }
    }
    return skipped >= 0;
  }

  /** The column, or a field inside one, that the parts name at this level alone. */
  @Nullable Expr column(Scope level, List<String> parts) {
    for (int length = Math.min(parts.size() - 1, 3); length > 0; length--) {
      Range range = range(level, parts.subList(0, length));
      Field column = range == null ? null : field(range.columns(), parts.get(length));
      if (column != null) {
        return fields(column.expr(), parts, length + 1);
      }
      if (range != null && range.value() != null) {
        return fields(range.value(), parts, length);
      }
    }
    Field column = field(level.columns(), parts.get(0));
    return column == null ? tableSuffix(level, parts) : fields(column.expr(), parts, 1);
  }

  private @Nullable Expr tableSuffix(Scope level, List<String> parts) {
    int last = parts.size() - 1;
    if (!parts.get(last).equalsIgnoreCase("_table_suffix")) {
      return null;
    }
    List<Field> days =
        level.ranges().stream()
            .filter(range -> endsWith(range.path(), parts.subList(0, last)))
            .flatMap(range -> range.columns().stream())
            .filter(column -> binding.suffixColumns.contains(column.expr()))
            .map(column -> new Field("_table_suffix", column.expr()))
            .toList();
    Field day = field(days, "_table_suffix");
    return day == null
        ? null
        : binding.call(
            "format_date", Expr.Literal.of("%Y%m%d"), binding.cast(day.expr(), SqlType.DATE));
  }

  /** The field of {@code value} that the parts from {@code start} on lead to. */
  Expr fields(Expr value, List<String> parts, int start) {
    Expr result = value;
    for (String name : parts.subList(start, parts.size())) {
      result = binding.call(".", result, Expr.Literal.of(name));
    }
    return result;
  }

  List<Field> fieldsOf(Expr struct) {
    return struct.type().fields().stream()
        .map(field -> new Field(field.name(), fields(struct, List.of(field.name()), 0)))
        .toList();
  }

  Expr struct(List<Field> fields) {
    List<Expr> arguments = new ArrayList<>();
    for (Field field : fields) {
      arguments.add(Expr.Literal.of(field.name()));
      arguments.add(field.expr());
    }
    return Functions.bind(binding.dialect, binding.zone, "struct", arguments);
  }

  AccrueException unknown(Scope scope, List<String> parts, List<Field> aliases) {
    List<Field> known = new ArrayList<>(aliases);
    List<String> tables = new ArrayList<>();
    for (Scope level : scope.levels()) {
      for (int length = parts.size() - 1; length > 0; length--) {
        Range range = range(level, parts.subList(0, length));
        if (range != null) {
          return unknownColumn(parts.get(length), " in " + range.name(), range.columns());
        }
      }
      known.addAll(level.columns());
      level.ranges().forEach(range -> tables.add(range.name()));
    }
    if (parts.size() == 1) {
      return unknownColumn(parts.get(0), "", known);
    }
    known.forEach(field -> tables.add(field.name()));
    return new AccrueException(
            ErrorCode.SQL_MEANING,
            "unknown table '" + parts.get(0) + "' in " + String.join(".", parts))
        .withHelp(Suggestions.didYouMean(parts.get(0), tables));
  }

  AccrueException unknownColumn(String name, String place, List<Field> known) {
    List<String> names = known.stream().map(Field::name).toList();
    String help = Suggestions.didYouMean(name, names);
    if (binding.dialect == Dialect.POSTGRES && names.stream().anyMatch(name::equalsIgnoreCase)) {
      help += " PostgreSQL keeps capital letters only inside double quotes";
    }
    return new UnknownColumnException(
        name, new Diagnostic("unknown column '" + name + "'" + place, null, help));
  }
}
