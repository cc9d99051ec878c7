package dev.accrue.compiler;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.LifecycleMethodExecutionExceptionHandler;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;
import org.opentest4j.TestAbortedException;

/**
 * With {@code -Dunit}, a test is skipped as soon as it asks a fixture for a server. One that starts
 * its own fails, because that build has none on its class path, unless it is {@link StartsServers}.
 */
public final class UnitTier
    implements InvocationInterceptor, LifecycleMethodExecutionExceptionHandler {
  private static final AtomicInteger REFUSALS = new AtomicInteger();

  /** For a fixture to call before it starts or hands out its server. */
  public static void skipFor(String server) {
    if (System.getProperty("unit") != null) {
      REFUSALS.incrementAndGet();
      throw new TestAbortedException("it needs " + server);
    }
  }

  /** The code under test may have wrapped the refusal, or turned it into an exit code. */
  private static <T> T proceed(Invocation<T> invocation) throws Throwable {
    int before = REFUSALS.get();
    try {
      return invocation.proceed();
    } catch (Throwable failure) {
      throw REFUSALS.get() == before
          ? failure
          : new TestAbortedException("it needs a server", failure);
    }
  }

  @Override
  public <T> T interceptTestClassConstructor(
      Invocation<T> invocation,
      ReflectiveInvocationContext<Constructor<T>> call,
      ExtensionContext test)
      throws Throwable {
    return proceed(invocation);
  }

  @Override
  public void interceptBeforeAllMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext test)
      throws Throwable {
    proceed(invocation);
  }

  @Override
  public void interceptTestMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext test)
      throws Throwable {
    proceed(invocation);
  }

  @Override
  public void interceptTestTemplateMethod(
      Invocation<Void> invocation, ReflectiveInvocationContext<Method> call, ExtensionContext test)
      throws Throwable {
    proceed(invocation);
  }

  @Override
  public void interceptDynamicTest(
      Invocation<Void> invocation, DynamicTestInvocationContext call, ExtensionContext test)
      throws Throwable {
    proceed(invocation);
  }

  /** A skipped test's clean-up meets fields that were never set. */
  @Override
  public void handleAfterEachMethodExecutionException(ExtensionContext test, Throwable failure)
      throws Throwable {
    if (!(test.getExecutionException().orElse(null) instanceof TestAbortedException)) {
      throw failure;
    }
  }

  @Override
  public void handleAfterAllMethodExecutionException(ExtensionContext test, Throwable failure)
      throws Throwable {
    handleAfterEachMethodExecutionException(test, failure);
  }
}
