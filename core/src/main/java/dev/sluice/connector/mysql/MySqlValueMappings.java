package dev.sluice.connector.mysql;

import dev.sluice.ir.Operator;
import dev.sluice.sql.SqlExpression;
import dev.sluice.sql.SqlLiterals;
import dev.sluice.sql.ValueMapping;

/** The mappings from MySQL's stored values to Spark's. */
final class MySqlValueMappings {
  private MySqlValueMappings() {}

  /** A value in the server's text format, with the collation that compares code points. */
  record TextOutput(boolean mariaDb) implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return stored.withSql(MySqlDialect.castToText(stored.sql(), mariaDb));
    }

    /** A temporary table stores a date that sql_mode forbids as the zero date. */
    @Override
    public SqlExpression toSubselectItem(SqlExpression stored) {
      return toSparkValue(stored);
    }
  }

  /** A TIMESTAMP printed in UTC. Only a zero date, which has no zone, is printed as stored. */
  record TimestampText(TimestampMapping timestamp, ValueMapping textOutput)
      implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return stored.withSql(
          "COALESCE("
              + textOutput.toSparkValue(timestamp.toSparkValue(stored))
              + ", "
              + textOutput.toSparkValue(stored)
              + ")");
    }

    @Override
    public SqlExpression toSubselectItem(SqlExpression stored) {
      return toSparkValue(stored);
    }
  }

  /** MariaDB's UUID, which has its own sort order and also parses non-canonical formats. */
  record Uuid() implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return new TextOutput(true).toSparkValue(stored);
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      return op == Operator.EQUAL && (SqlLiterals.isUuid(other) || equals(other.mapping()))
          ? PushdownAccuracy.SUPERSET
          : PushdownAccuracy.UNSUPPORTED;
    }
  }

  /** A date or timestamp whose year, month or day may be zero, which Spark reads as NULL. */
  record ZeroDate() implements ValueMapping {
    @Override
    public SqlExpression toSparkValue(SqlExpression stored) {
      return stored
          .withSql("CASE WHEN " + formatIsRegular(stored) + " THEN " + stored + " END")
          .withNullable(true);
    }

    @Override
    public String formatIsRegular(SqlExpression stored) {
      return "(YEAR(%1$s) AND MONTH(%1$s) AND DAY(%1$s))".formatted(stored);
    }

    @Override
    public SqlExpression toFetchedValue(SqlExpression stored) {
      return stored;
    }

    @Override
    public boolean preservesNulls() {
      return false;
    }

    @Override
    public PushdownAccuracy getAccuracy(Operator op, SqlExpression other) {
      boolean canUseIndex =
          other.constant() != null
              ? op != Operator.NOT_EQUAL
              : op == Operator.EQUAL && equals(other.mapping());
      return canUseIndex ? PushdownAccuracy.SUPERSET : PushdownAccuracy.UNSUPPORTED;
    }
  }
}
