package dev.sluice.connector.mysql;

import dev.sluice.ir.Operator;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.FunctionCallContext;
import dev.sluice.sql.FunctionRewriter;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.UnsupportedPushdownException;
import dev.sluice.sql.function.FloatingPointRules;
import dev.sluice.sql.function.StandardFunctionRules;
import dev.sluice.sql.function.WindowRules;
import java.util.List;

/** The function rules of MySQL and MariaDB. */
final class MySqlFunctions {
  private MySqlFunctions() {}

  static FunctionRewriter createRules(boolean mariaDb) {
    FunctionRewriter rules = FloatingPointRules.addFiniteRules(StandardFunctionRules.createRules());
    return MySqlDateTimes.addRules(MySqlStrings.addRules(rules, mariaDb))
        .with(Operator.GREATEST, MySqlFunctions::writeGreatestOrLeast)
        .with(Operator.LEAST, MySqlFunctions::writeGreatestOrLeast)
        .with(
            Operator.IS_NAN,
            call -> call.fillTemplate("({0} IS NULL AND FALSE)").withNullable(false))
        // The error of an overflow quotes its expression, and is the only one that a SELECT raises.
        .with(
            Operator.RAISE_UNLESS_NULL,
            call ->
                call.fillTemplate(
                        "NULLIF("
                            + Long.MAX_VALUE
                            + " + LENGTH({1}) * ({0} IS NOT NULL), "
                            + Long.MAX_VALUE
                            + ")")
                    .withNullable(true)
                    .withCanFail())
        .with(Operator.MIN, MySqlFunctions::writeMinOrMax)
        .with(Operator.MAX, MySqlFunctions::writeMinOrMax)
        .with(Operator.LAG, MySqlFunctions::writeLagOrLead)
        .with(Operator.LEAD, MySqlFunctions::writeLagOrLead)
        .withUnsupported(Operator.PERCENT_RANK, "MariaDB rounds percent_rank to ten digits")
        .withUnsupported(Operator.CUME_DIST, "MariaDB rounds cume_dist to ten digits");
  }

  /** MySQL's GREATEST and LEAST are NULL if any argument is, while Spark's skip NULLs. */
  private static SqlExpression writeGreatestOrLeast(FunctionCallContext call) {
    List<SqlExpression> args = call.getArgs();
    String argumentList = FunctionCallContext.joinSql(args, ", ");
    List<SqlExpression> coalescedArgs =
        args.stream()
            .map(arg ->
                arg.nullable() ? arg.withSql("COALESCE(" + arg + ", " + argumentList + ")") : arg)
            .toList();
    return call.createChoiceResult(
        call.call().op() + "(" + FunctionCallContext.joinSql(coalescedArgs, ", ") + ")", args);
  }

  /** Unlike a sort, MIN and MAX compare the full length of a long value. */
  private static SqlExpression writeMinOrMax(FunctionCallContext call) {
    SqlExpression stored = call.storedArgs().get(0);
    boolean canUseIndex =
        stored.mapping() instanceof CollationMapping text && text.collation().bytewise();
    SqlExpression key = canUseIndex ? stored : stored.mapping().toSortKey(stored);
    // In a grouped query, MySQL otherwise reads converted text in the column's character set.
    String argument =
        key.type().hasKind(ScalarType.Kind.STRING) && !canUseIndex
            ? "COALESCE(" + key + ")"
            : key.sql();
    return call.createChoiceResult(
            call.call().op() + "(" + argument + ")" + call.overClause(), List.of(key))
        .withMapping(key.mapping());
  }

  private static SqlExpression writeLagOrLead(FunctionCallContext call) {
    UnsupportedPushdownException.throwUnless(
        call.getArgCount() == 2, "MariaDB's lag and lead have no default argument");
    return WindowRules.writeValueFunction(call);
  }
}
