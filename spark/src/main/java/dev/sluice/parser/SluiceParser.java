package dev.sluice.parser;

import dev.sluice.catalog.CatalogSynchronizer;
import dev.sluice.catalog.RedactedSetCommand;
import dev.sluice.catalog.ShowCatalogCommands;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.conf.SluiceConf;
import dev.sluice.delta.DeltaSupport;
import dev.sluice.diagnostics.StatementTracker;
import dev.sluice.federation.catalog.ReadOptionsRule;
import dev.sluice.interop.ScalaConverters;
import dev.sluice.interop.SneakyThrows;
import dev.sluice.lakehouse.command.JdbcTableStatement;
import dev.sluice.lakehouse.command.LakehouseNames;
import dev.sluice.shim.DelegatingParser;
import java.util.Optional;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.parser.HybridParameterContext;
import org.apache.spark.sql.catalyst.parser.NamedParameterContext;
import org.apache.spark.sql.catalyst.parser.ParameterContext;
import org.apache.spark.sql.catalyst.parser.ParseException;
import org.apache.spark.sql.catalyst.parser.ParserInterface;
import org.apache.spark.sql.catalyst.parser.PositionalParameterContext;
import org.apache.spark.sql.catalyst.parser.SqlBaseParser;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.execution.command.SetCommand;
import org.apache.spark.sql.execution.command.ShowCatalogsCommand;
import org.apache.spark.sql.internal.VariableSubstitution;
import scala.Function1;
import scala.collection.immutable.Seq;

/** Parses Sluice's statements, and delegates all others. */
public final class SluiceParser extends DelegatingParser {
  private interface StatementParser {
    LogicalPlan parse(String sql) throws ParseException;
  }

  private final SparkSession session;
  private final ParserInterface delegate;
  private final VariableSubstitution variables = new VariableSubstitution();

  public SluiceParser(SparkSession session, ParserInterface delegate) {
    super(delegate);
    this.session = session;
    this.delegate = delegate;
  }

  @Override
  public LogicalPlan parsePlan(String sql) {
    return parseTrackedStatement(sql, delegate::parsePlan);
  }

  @Override
  public LogicalPlan parsePlanWithParameters(String sql, ParameterContext parameters) {
    return parseTrackedStatement(sql, text -> delegateWithParameters(parameters, text));
  }

  @Override
  public LogicalPlan parseQuery(String sql) {
    // This is a view's text. The statement that reads the view has already synchronized the
    // catalogs.
    String substitutedSql = variables.substitute(sql);
    CatalogSynchronizer.registerCaseAliases(session, substitutedSql);
    return ReadOptionsRule.markRelations(substitutedSql, super.parseQuery(sql));
  }

  /** The DataFrame API parses names with this method, or with {@link #parse}. */
  @Override
  public Seq<String> parseMultipartIdentifier(String name) {
    CatalogSynchronizer.synchronizeCatalogs(session, name);
    return new LakehouseNames(session).qualifyForDeltaApi(super.parseMultipartIdentifier(name));
  }

  /**
   * From Spark 4.3, {@code spark.table} calls the inherited {@code parseTemporalTableIdentifier},
   * which calls this method. Overriding that one would need a type that earlier versions lack.
   */
  @Override
  public <T> T parse(String text, Function1<SqlBaseParser, T> toResult) {
    CatalogSynchronizer.synchronizeCatalogs(session, text);
    return super.parse(text, toResult);
  }

  private LogicalPlan parseTrackedStatement(String sql, StatementParser fallbackParser) {
    return StatementTracker.trackParsing(
        session,
        sql,
        () -> SneakyThrows.call(() -> parseStatement(sql, fallbackParser)),
        RedactedParseErrors::redactStatement);
  }

  private LogicalPlan parseStatement(String originalSql, StatementParser fallbackParser)
      throws ParseException {
    String sql = variables.substitute(originalSql);
    CatalogSynchronizer.synchronizeCatalogs(session, sql);
    StatementClassifier classifier = new StatementClassifier(sql);
    if (classifier.isSluiceStatement()) {
      return SluiceAstBuilder.parseStatement(sql);
    }
    Optional<String> rewrittenCall = ProcedureCallRewriter.rewriteCall(session, sql, classifier);
    if (rewrittenCall.isPresent()) {
      return parseStatement(rewrittenCall.get(), fallbackParser);
    }
    Optional<LogicalPlan> pushdownCommand = SetPushdownConfParser.parseCommand(classifier);
    if (pushdownCommand.isPresent()) {
      return interceptStatement(pushdownCommand.get());
    }
    try {
      // The delegate substitutes variables itself.
      Optional<String> explainedQuery =
          ExplainAnalyzeStatement.findQueryText(
              sql.equals(originalSql) ? classifier : new StatementClassifier(originalSql));
      LogicalPlan plan =
          ReadOptionsRule.markRelations(
              sql, fallbackParser.parse(explainedQuery.orElse(originalSql)));
      return explainedQuery.isPresent()
          ? ExplainAnalyzeStatement.createCommand(plan)
          : interceptStatement(plan);
    } catch (ParseException e) {
      throw RedactedParseErrors.mayDefineConnection(sql, classifier)
          ? RedactedParseErrors.redactError(e, sql)
          : e;
    }
  }

  /** Replaces the Spark statements that do not support Sluice's catalogs or properties. */
  private LogicalPlan interceptStatement(LogicalPlan plan) {
    if (plan instanceof ShowCatalogsCommand show) {
      return ShowCatalogCommands.showCatalogs(ScalaConverters.toOptional(show.pattern()));
    }
    if (plan instanceof SetCommand set) {
      SetPushdownConfParser.validateCommand(set);
      rejectStartupSetting(set);
      return RedactedSetCommand.intercept(set).orElse(set);
    }
    return JdbcTableStatement.intercept(session, plan).orElse(plan);
  }

  private static void rejectStartupSetting(SetCommand set) {
    ScalaConverters.toOptional(set.kv())
        .filter(pair -> pair._1().startsWith(SluiceConf.HISTORY_PREFIX) && pair._2().isDefined())
        .ifPresent(pair -> {
          throw new SluiceException(
              ErrorCondition.INVALID_SETTING,
              pair._1() + " applies to all sessions. Set it when Spark starts, as with --conf.");
        });
  }

  /**
   * Delta's parser drops {@code parameters}, so a parameterized statement goes to that parser's
   * delegate.
   */
  private LogicalPlan delegateWithParameters(ParameterContext parameters, String sql)
      throws ParseException {
    Optional<ParserInterface> deltaDelegate = DeltaSupport.unwrapDeltaParser(delegate);
    if (deltaDelegate.isEmpty() || isEmpty(parameters)) {
      return delegate.parsePlanWithParameters(sql, parameters);
    }
    try {
      return deltaDelegate.get().parsePlanWithParameters(sql, parameters);
    } catch (ParseException e) {
      // This may be a Delta statement. If not, Spark's parser throws the same error again.
      return delegate.parsePlanWithParameters(sql, parameters);
    }
  }

  private static boolean isEmpty(ParameterContext parameters) {
    return (parameters instanceof NamedParameterContext named && named.params().isEmpty())
        || (parameters instanceof PositionalParameterContext positional
            && positional.params().isEmpty())
        || (parameters instanceof HybridParameterContext hybrid && hybrid.args().isEmpty());
  }
}
