package dev.accrue.compiler.parse;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import net.sf.jsqlparser.parser.ASTNodeAccessImpl;

/**
 * Finds what a node of JSqlParser's tree holds beyond the fields that a reader knows. Its classes
 * have fields for every database's clauses, and gain more with each release.
 */
final class Leftovers {
  private static final ClassValue<List<Field>> FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          for (Class<?> c = type;
              c != Object.class && c != ASTNodeAccessImpl.class;
              c = c.getSuperclass()) {
            for (Field field : c.getDeclaredFields()) {
              if (!Modifier.isStatic(field.getModifiers())) {
                field.setAccessible(true);
                fields.add(field);
              }
            }
          }
          return fields;
        }
      };

  private Leftovers() {}

  static boolean any(Object node, Set<String> knownFields) {
    for (Field field : FIELDS.get(node.getClass())) {
      if (!knownFields.contains(field.getName()) && isSet(field, node)) {
        return true;
      }
    }
    return false;
  }

  private static boolean isSet(Field field, Object node) {
    try {
      Object value = field.get(node);
      return value != null
          && !value.equals(false)
          && !(value instanceof Collection<?> values && values.isEmpty());
    } catch (IllegalAccessException e) {
      throw new LinkageError("JSqlParser's fields were made accessible", e);
    }
  }
}
