package dev.accrue.engine.stream;

import dev.accrue.warehouse.Ledger;
import dev.accrue.warehouse.Warehouse;
import dev.accrue.warehouse.Writer;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;

/**
 * A real warehouse whose calls, and those of its ledgers and writers, pass through a test first.
 */
public final class Intercepted {
  public interface Interceptor {
    Object call(String method, List<Object> arguments, Callable<Object> proceed) throws Exception;
  }

  private Intercepted() {}

  public static UnaryOperator<Warehouse> by(Interceptor interceptor) {
    return warehouse -> (Warehouse) wrap(Warehouse.class, warehouse, interceptor);
  }

  private static Object wrap(Class<?> type, Object real, Interceptor interceptor) {
    return Proxy.newProxyInstance(
        type.getClassLoader(),
        new Class<?>[] {type},
        (proxy, method, arguments) -> {
          Object result =
              interceptor.call(
                  method.getName(),
                  arguments == null ? List.of() : Arrays.asList(arguments),
                  () -> {
                    try {
                      return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                      throw e.getCause() instanceof Exception cause ? cause : e;
                    }
                  });
          Class<?> returned = method.getReturnType();
          return returned == Ledger.class || returned == Writer.class
              ? wrap(returned, result, interceptor)
              : result;
        });
  }
}
