package dev.accrue.compiler;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Suppliers;
import dev.accrue.compiler.bind.SqlCompiler;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Diagnostic;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.OutageException;
import dev.accrue.compiler.diagnostic.SqlText;
import dev.accrue.compiler.diagnostic.Suggestions;
import dev.accrue.compiler.flatten.StreamPlanner;
import dev.accrue.compiler.function.TypeNames;
import dev.accrue.compiler.job.JobPlanner;
import dev.accrue.compiler.job.LossyFilter;
import dev.accrue.compiler.model.InformationSchema;
import dev.accrue.compiler.model.ModelPlans;
import dev.accrue.compiler.model.StoredValues;
import dev.accrue.compiler.model.StreamedSources;
import dev.accrue.compiler.model.UnreadableModel;
import dev.accrue.compiler.plan.Plan;
import dev.accrue.compiler.plan.Tables;
import dev.accrue.compiler.project.Node;
import dev.accrue.compiler.project.Project;
import dev.accrue.compiler.reference.ReferenceSql;
import dev.accrue.compiler.rollup.Family;
import dev.accrue.compiler.rollup.StreamedSource;
import dev.accrue.compiler.step.StepSql;
import dev.accrue.compiler.type.Column;
import dev.accrue.compiler.type.Dialect;
import dev.accrue.compiler.type.TableName;
import dev.accrue.compiler.write.SqlWriter;
import dev.accrue.compiler.write.TableMentions;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * A project's models as plans, and where each of them runs. Every answer is worked out when it is
 * first asked for, and only from the models that it needs. Threads may share it.
 */
public final class CompiledProject {
  private static final Pattern READS_WHOLE_ROWS =
      Pattern.compile("(?i)(?<!\\()\\*|\\*(?!\\))|to_json");

  private final Project project;
  private final Catalog catalog;
  private final ModelPlans plans;
  private final JobPlanner jobs;
  private final Placements placements;
  private final Efforts efforts;
  private final Supplier<List<Family>> families;
  private final Supplier<List<Node>> sourceNodes;

  private CompiledProject(Project project, Catalog catalog) {
    this.project = project;
    this.catalog = catalog;
    plans =
        new ModelPlans(
            project, catalog.warehouse(), new StreamedSources(project, catalog::valueSchema));
    StreamPlanner stream = new StreamPlanner(plans);
    jobs = new JobPlanner(plans, stream, catalog::controlSchema);
    placements = new Placements(plans, stream, jobs);
    families =
        Suppliers.memoize(
            () -> {
              // Planning the jobs is what asks for hidden rollups.
              var unused = jobs.all();
              return stream.families();
            });
    efforts = new Efforts(plans, jobs, families);
    sourceNodes = Suppliers.memoize(plans.sources()::nodes);
  }

  public static CompiledProject of(Project project, Catalog catalog) {
    return new CompiledProject(project, catalog);
  }

  /** The sources that have a topic, by name. */
  public List<StreamedSource> sources() {
    return sourceNodes.get().stream().map(plans.sources()::of).toList();
  }

  /** The streamed source called {@code source.table}. No other source's schema is fetched. */
  public StreamedSource source(String name) {
    List<String> names = sourceNodes.get().stream().map(Node::name).toList();
    if (!names.contains(name)) {
      String known =
          names.isEmpty()
              ? "give a source a topic under meta.accrue"
              : "use " + String.join(", ", names);
      throw new AccrueException(ErrorCode.PROJECT, "there is no streamed source '" + name + "'")
          .withHelp(Objects.requireNonNullElse(Suggestions.didYouMean(name, names), known));
    }
    return plans.sources().of(sourceNodes.get().get(names.indexOf(name)));
  }

  /** The rollups. Comments, formatting and unrelated models change neither them nor their order. */
  public List<Family> families() {
    return families.get();
  }

  /** The jobs of the other models below a stream. */
  public JobPlanner jobs() {
    return jobs;
  }

  public Placement placement(String model) {
    return placements.of(project.node(model), families);
  }

  public Effort effort(String model) {
    return efforts.of(project.node(model), placement(model));
  }

  /** A model's columns, from its SQL. */
  public List<Column> columns(String model) {
    Node node = project.node(model);
    return plans.plan(node).orElseThrow(() -> plans.failure(node)).columns();
  }

  /** Why Accrue can't read the node, if it is such a model and a stream feeds it. */
  public Optional<UnreadableModel> unreadable(Node node) {
    return plans.belowStream().contains(node) ? plans.unreadable(node) : Optional.empty();
  }

  /** Whether events can change the node's rows. */
  public boolean isBelowStream(Node node) {
    return plans.belowStream().contains(node);
  }

  /** Every table as models see it. */
  public Tables tables() {
    return plans.tables();
  }

  /** The {@code is_incremental()} filters that can lose rows. */
  public List<Diagnostic> warnings() {
    List<Diagnostic> warnings = new ArrayList<>();
    try {
      project
          .nodes(Node.Kind.MODEL)
          .forEach(model -> LossyFilter.find(plans, model).ifPresent(warnings::add));
    } catch (OutageException e) {
      warnings.add(
          new Diagnostic(
              "is_incremental() filters were not checked: " + e.diagnostic().reason(), null, null));
    }
    return warnings;
  }

  /** The table that has to be built before the model's template can run its queries. */
  public Optional<Node> unbuiltInput(Node model) {
    return plans.unbuiltInput(model);
  }

  /**
   * Rendered SQL as the target runs it. In the target's own dialect it is translated only for a
   * streamed source's {@code _TABLE_SUFFIX} and for {@link StoredValues}.
   */
  public String targetSql(SqlText sql) {
    Dialect target = project.target().dialect();
    String text = inTargetDialect(sql);
    for (Node source : sourceNodes.get()) {
      if (catalog.isReadAsEmpty(source.table())) {
        text =
            TableMentions.replace(
                text, target, source.table(), noRows(plans.sources().of(source).columns(), target));
      }
    }
    return text;
  }

  private String inTargetDialect(SqlText sql) {
    Dialect target = project.target().dialect();
    if (project.dialect() != target || readsTableSuffix(sql.text())) {
      return SqlWriter.write(
          SqlCompiler.plan(sql, project.dialect(), tables()),
          target,
          table ->
              InformationSchema.named(table, project)
                  .filter(view -> project.dialect() != target)
                  .map(InformationSchema::sql)
                  .orElse(target.quote(table)));
    }
    Optional<Plan> typed = new StoredValues(plans).toTranslate(sql);
    if (typed.isPresent()) {
      return plans.write(typed.get(), target::quote);
    }
    String text = sql.text();
    for (Node source : sourceNodes.get()) {
      if (text.contains(target.quote(source.table())) && READS_WHOLE_ROWS.matcher(text).find()) {
        text = withoutOffsets(text, plans.sources().of(source), target);
      }
    }
    return text;
  }

  /**
   * A rollup's plain SELECT for the target, with every model above it computed from the given
   * relation. A family with steps has it written from those, so that it breaks ties as the stream
   * does.
   *
   * @param eventsRelation a quoted name, or a query in parentheses, with the events' places
   */
  public String plainSelect(String model, Function<StreamedSource, String> eventsRelation) {
    return plainSelect(model, eventsRelation, Map.of());
  }

  /** The same, where {@code computed} has relations that hold some models' rows already. */
  public String plainSelect(
      String model,
      Function<StreamedSource, String> eventsRelation,
      Map<TableName, String> computed) {
    for (Family family : families()) {
      int position = family.models().indexOf(model);
      if (family.hasSteps() && position >= 0) {
        String events = eventsRelation.apply(source(family.source()));
        return new StepSql(family, project.target().dialect(), events)
            .select(family.rollups().get(position));
      }
    }
    return fromPlans(model, eventsRelation, computed);
  }

  /**
   * What a table is checked against.
   *
   * @param inlined which of the models above it, besides ephemeral ones, are computed rather than
   *     read
   */
  public ReferenceSql reference(
      String model, Predicate<Node> inlined, Function<TableName, String> relation) {
    return new ReferenceSql(
        plans,
        project.node(model),
        node -> node.isEphemeral() || (plans.belowStream().contains(node) && inlined.test(node)),
        relation);
  }

  /** Written from the models' own plans, so it owes nothing to their flattening. */
  private String fromPlans(
      String model,
      Function<StreamedSource, String> eventsRelation,
      Map<TableName, String> computed) {
    return plans.write(
        project.node(model),
        node -> plans.belowStream().contains(node) && !computed.containsKey(node.table()),
        table ->
            project
                .nodeOf(table)
                .filter(StreamedSources::isStreamed)
                .map(source -> eventsRelation.apply(plans.sources().of(source)))
                .orElse(computed.getOrDefault(table, project.target().dialect().quote(table))));
  }

  private boolean readsTableSuffix(String sql) {
    return sourceNodes.get().stream()
            .anyMatch(
                source ->
                    source.isWildcard() && sql.contains(project.dialect().quote(source.table())))
        && sql.toLowerCase(Locale.ROOT).contains("_table_suffix");
  }

  /** A query in parentheses that has these columns and no rows. */
  public static String noRows(List<Column> columns, Dialect dialect) {
    return columns.stream()
        .map(
            column ->
                "cast(null as "
                    + TypeNames.write(dialect, column.type())
                    + ") as "
                    + dialect.quote(column.name()))
        .collect(joining(", ", "(select ", " from (select 1 as one) as one where false)"));
  }

  /** Hides the raw table's own columns from {@code select *}. */
  private static String withoutOffsets(String sql, StreamedSource source, Dialect dialect) {
    if (!source.land()) {
      return sql;
    }
    String table = dialect.quote(source.table());
    String columns =
        source.columns().stream()
            .map(column -> dialect.quote(column.name()))
            .collect(joining(", "));
    return TableMentions.replace(
        sql, dialect, source.table(), "(select " + columns + " from " + table + ")");
  }

  /** Whether the model's template may give other SQL each time that it is rendered. */
  public boolean variesByRun(Node model) {
    return plans.variesByRun(model);
  }
}
