package dev.accrue.engine.diff;

import com.google.common.collect.Maps;
import dev.accrue.compiler.CompiledProject;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.project.Invocation;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.project.ProjectOptions;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.TableMentions;
import dev.accrue.engine.workspace.Services;
import dev.accrue.engine.workspace.Workspace;
import dev.accrue.warehouse.Batches;
import dev.accrue.warehouse.Warehouse;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One version of the project, with production's names. It reads through the developer's connection,
 * where other tables stand in for some of production's, and its templates can write nothing.
 */
final class Version {
  private static final Set<String> READING =
      Set.of("dialect", "timeZone", "list", "queryReadOnly", "estimateBytes", "partitionBytes");

  private final Warehouse warehouse;
  private final Workspace workspace;
  private final Project project;
  private final Map<Node, Node> nodes;
  private final Map<TableName, TableName> standIns = new LinkedHashMap<>();

  /** Both versions get one {@code invocation}, so that the time of the run is no change. */
  Version(Workspace developer, Services services, ProjectOptions options, Invocation invocation) {
    warehouse = developer.warehouse();
    Warehouse reading =
        (Warehouse)
            Proxy.newProxyInstance(
                Warehouse.class.getClassLoader(),
                new Class<?>[] {Warehouse.class},
                (proxy, method, arguments) -> read(method, arguments));
    workspace = new Workspace(options, new Borrowed(reading, services), developer.reporter());
    project = workspace.project().during(invocation);
    nodes = Maps.uniqueIndex(project.nodes(), node -> node);
  }

  Project project() {
    return project;
  }

  CompiledProject compiled() {
    return workspace.compiled();
  }

  /** This version of a node of the other. */
  Optional<Node> find(Node node) {
    return Optional.ofNullable(nodes.get(node));
  }

  void readInstead(TableName table, TableName standIn) {
    standIns.put(table, standIn);
  }

  /** The model's plain SELECT in the project's dialect. */
  SqlText render(Node model) {
    return project.renderAlone(model, false, workspace.templateAccess());
  }

  /** The same for the target, reading the stand-ins. */
  String select(Node model) {
    return redirect(compiled().targetSql(render(model))) + "\n";
  }

  private String redirect(String sql) {
    Dialect dialect = warehouse.dialect();
    String text = sql;
    for (Map.Entry<TableName, TableName> entry : standIns.entrySet()) {
      text = TableMentions.replace(text, dialect, entry.getKey(), dialect.quote(entry.getValue()));
    }
    return text;
  }

  /** Whatever isn't known to be a read is refused. */
  private @Nullable Object read(Method method, Object[] arguments) throws Throwable {
    if (method.getName().equals("describe")) {
      return warehouse.describe(standIns.getOrDefault(arguments[0], (TableName) arguments[0]));
    } else if (method.getName().equals("query") && arguments.length == 1) {
      return Batches.collect(
          rows -> warehouse.queryReadOnly(redirect((String) arguments[0]), rows));
    } else if (!READING.contains(method.getName()) && method.getDeclaringClass() != Object.class) {
      throw new AccrueException(
          ErrorCode.DIFF, "this template runs a statement that may change production");
    }
    try {
      return method.invoke(warehouse, arguments);
    } catch (InvocationTargetException e) {
      throw Objects.requireNonNullElse(e.getCause(), e);
    }
  }

  /** Production's credentials are never used. */
  private record Borrowed(Warehouse reading, Services services) implements Services {
    @Override
    public Warehouse warehouse(Project project) {
      return reading;
    }

    @Override
    public String embeddedBroker() {
      return services.embeddedBroker();
    }

    @Override
    public String embeddedRegistry() {
      return services.embeddedRegistry();
    }

    @Override
    public Map<Object, Object> shared() {
      return new HashMap<>();
    }
  }
}
