package dev.sluice.sql;

import dev.sluice.ir.Operator;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Predicate;

/** The rewrite rule of each operator in one dialect. An operator with no rule is unsupported. */
public final class FunctionRewriter {
  private final Map<Operator, FunctionRewriteRule> rules;

  /** Writes one call, or throws {@link UnsupportedPushdownException}. */
  public interface FunctionRewriteRule {
    SqlExpression write(FunctionCallContext call);
  }

  private FunctionRewriter(Map<Operator, FunctionRewriteRule> rules) {
    this.rules = rules;
  }

  public static FunctionRewriter empty() {
    return new FunctionRewriter(new EnumMap<>(Operator.class));
  }

  public FunctionRewriter with(Operator op, FunctionRewriteRule rule) {
    Map<Operator, FunctionRewriteRule> extendedRules = new EnumMap<>(rules);
    extendedRules.put(op, rule);
    return new FunctionRewriter(extendedRules);
  }

  /** Returns a copy that writes {@code op} by {@link FunctionCallContext#fillTemplate}. */
  public FunctionRewriter with(Operator op, String template) {
    return with(op, call -> call.fillTemplate(template));
  }

  /**
   * Returns a copy that writes {@code op} by {@code template}, whose integer result has at most
   * {@code maxDigits} digits. The bound avoids overflow checks in enclosing expressions.
   */
  public FunctionRewriter with(Operator op, String template, int maxDigits) {
    return with(op, call -> call.fillTemplate(template).withBound(maxDigits));
  }

  /**
   * Returns a copy that writes the calls of {@code op} that satisfy {@code condition} by {@code
   * rule}.
   */
  public FunctionRewriter withSpecialCase(
      Operator op, Predicate<FunctionCallContext> condition, FunctionRewriteRule rule) {
    return with(op, call -> condition.test(call) ? rule.write(call) : write(call));
  }

  /** As {@link #withSpecialCase}, but only for the calls that the present rule rejects. */
  public FunctionRewriter withFallback(
      Operator op, Predicate<FunctionCallContext> condition, FunctionRewriteRule rule) {
    return withSpecialCase(
        op,
        condition,
        call -> {
          try {
            return write(call);
          } catch (UnsupportedPushdownException e) {
            return rule.write(call);
          }
        });
  }

  /** Returns whether {@code op} has a rule, which may still reject some arguments. */
  public boolean supports(Operator op) {
    return rules.containsKey(op);
  }

  public FunctionRewriter withUnsupported(Operator op, String reason) {
    return with(
        op,
        call -> {
          throw new UnsupportedPushdownException(reason);
        });
  }

  SqlExpression write(FunctionCallContext call) {
    FunctionRewriteRule rule = rules.get(call.call().op());
    if (rule == null) {
      throw new UnsupportedPushdownException(
          "the source has no exact equivalent of " + call.call().op().getDisplayName());
    }
    return rule.write(call);
  }
}
