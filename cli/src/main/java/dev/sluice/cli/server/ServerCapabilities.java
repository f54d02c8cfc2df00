package dev.sluice.cli.server;

import com.google.protobuf.ProtocolMessageEnum;
import java.sql.DatabaseMetaData;
import java.sql.Types;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntPredicate;
import org.apache.arrow.flight.sql.FlightSqlProducer;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlInfo;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlNullOrdering;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlOuterJoinsSupportLevel;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedCaseSensitivity;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedGroupBy;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedResultSetType;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedSubqueries;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedTransaction;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlSupportedUnions;
import org.apache.arrow.flight.sql.impl.FlightSql.SqlTransactionIsolationLevel;
import org.apache.arrow.flight.sql.impl.FlightSql.SupportedSqlGrammar;
import org.apache.arrow.flight.sql.util.SqlInfoOptionsUtils;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.catalyst.util.SQLKeywordUtils;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.CollectionConverters;

/** The SQL dialect and the data types that the server reports to drivers. */
final class ServerCapabilities {
  private static final List<SqlInfo> SUPPORTED_FEATURES =
      List.of(
          SqlInfo.FLIGHT_SQL_SERVER_SQL,
          SqlInfo.FLIGHT_SQL_SERVER_CANCEL,
          SqlInfo.SQL_DDL_CATALOG,
          SqlInfo.SQL_DDL_SCHEMA,
          SqlInfo.SQL_DDL_TABLE,
          SqlInfo.SQL_ALL_TABLES_ARE_SELECTABLE,
          SqlInfo.SQL_SUPPORTS_COLUMN_ALIASING,
          SqlInfo.SQL_NULL_PLUS_NULL_IS_NULL,
          SqlInfo.SQL_SUPPORTS_TABLE_CORRELATION_NAMES,
          SqlInfo.SQL_SUPPORTS_EXPRESSIONS_IN_ORDER_BY,
          SqlInfo.SQL_SUPPORTS_ORDER_BY_UNRELATED,
          SqlInfo.SQL_SUPPORTS_LIKE_ESCAPE_CLAUSE,
          SqlInfo.SQL_SUPPORTS_NON_NULLABLE_COLUMNS,
          SqlInfo.SQL_CATALOG_AT_START,
          SqlInfo.SQL_STORED_PROCEDURES_SUPPORTED,
          SqlInfo.SQL_CORRELATED_SUBQUERIES_SUPPORTED,
          SqlInfo.SQL_BATCH_UPDATES_SUPPORTED);

  private static final List<SqlInfo> UNSUPPORTED_FEATURES =
      List.of(
          SqlInfo.FLIGHT_SQL_SERVER_READ_ONLY,
          SqlInfo.FLIGHT_SQL_SERVER_SUBSTRAIT,
          SqlInfo.FLIGHT_SQL_SERVER_BULK_INGESTION,
          SqlInfo.SQL_TRANSACTIONS_SUPPORTED,
          SqlInfo.SQL_SAVEPOINTS_SUPPORTED,
          SqlInfo.SQL_NAMED_PARAMETERS_SUPPORTED,
          SqlInfo.SQL_SELECT_FOR_UPDATE_SUPPORTED);

  /**
   * @param literalPrefix null if literals have no delimiters
   */
  private record SqlType(
      String name, int jdbcType, @Nullable Integer size, @Nullable String literalPrefix) {}

  /** Sorted by JDBC type, as the protocol requires. */
  private static final List<SqlType> TYPES =
      List.of(
          new SqlType("BOOLEAN", Types.BIT, 1, null),
          new SqlType("TINYINT", Types.TINYINT, 3, null),
          new SqlType("BIGINT", Types.BIGINT, 19, null),
          new SqlType("BINARY", Types.VARBINARY, Integer.MAX_VALUE, "X'"),
          new SqlType("DECIMAL", Types.DECIMAL, DecimalType.MAX_PRECISION(), null),
          new SqlType("INT", Types.INTEGER, 10, null),
          new SqlType("SMALLINT", Types.SMALLINT, 5, null),
          new SqlType("FLOAT", Types.REAL, 7, null),
          new SqlType("DOUBLE", Types.DOUBLE, 15, null),
          new SqlType("STRING", Types.VARCHAR, Integer.MAX_VALUE, "'"),
          new SqlType("VARIANT", Types.VARCHAR, null, null),
          new SqlType("DATE", Types.DATE, 10, "DATE '"),
          new SqlType("TIME", Types.TIME, 15, "TIME '"),
          new SqlType("TIMESTAMP", Types.TIMESTAMP, 26, "TIMESTAMP '"),
          new SqlType("TIMESTAMP_NTZ", Types.TIMESTAMP, 26, "TIMESTAMP_NTZ '"),
          new SqlType("INTERVAL", Types.JAVA_OBJECT, null, "INTERVAL '"),
          new SqlType("MAP", Types.JAVA_OBJECT, null, null),
          new SqlType("STRUCT", Types.JAVA_OBJECT, null, null),
          new SqlType("ARRAY", Types.ARRAY, null, null));

  private ServerCapabilities() {}

  /**
   * Returns rows of an ID and its value: those of {@code requestedIds} that are known, or all if it
   * is empty.
   */
  static List<List<Object>> listSqlInfo(List<Integer> requestedIds) {
    Map<SqlInfo, Object> values = new EnumMap<>(SqlInfo.class);
    SUPPORTED_FEATURES.forEach(feature -> values.put(feature, true));
    UNSUPPORTED_FEATURES.forEach(feature -> values.put(feature, false));
    values.put(SqlInfo.FLIGHT_SQL_SERVER_NAME, "Sluice");
    values.put(SqlInfo.FLIGHT_SQL_SERVER_VERSION, getVersion(ServerCapabilities.class));
    values.put(SqlInfo.FLIGHT_SQL_SERVER_ARROW_VERSION, getVersion(VectorSchemaRoot.class));
    values.put(
        SqlInfo.FLIGHT_SQL_SERVER_TRANSACTION,
        SqlSupportedTransaction.SQL_SUPPORTED_TRANSACTION_NONE_VALUE);
    values.put(SqlInfo.SQL_IDENTIFIER_QUOTE_CHAR, "`");
    values.put(
        SqlInfo.SQL_IDENTIFIER_CASE,
        SqlSupportedCaseSensitivity.SQL_CASE_SENSITIVITY_CASE_INSENSITIVE_VALUE);
    values.put(
        SqlInfo.SQL_QUOTED_IDENTIFIER_CASE,
        SqlSupportedCaseSensitivity.SQL_CASE_SENSITIVITY_CASE_INSENSITIVE_VALUE);
    values.put(SqlInfo.SQL_NULL_ORDERING, SqlNullOrdering.SQL_NULLS_SORTED_LOW_VALUE);
    values.put(SqlInfo.SQL_SEARCH_STRING_ESCAPE, "\\");
    values.put(SqlInfo.SQL_EXTRA_NAME_CHARACTERS, "");
    values.put(SqlInfo.SQL_CATALOG_TERM, "catalog");
    values.put(SqlInfo.SQL_SCHEMA_TERM, "schema");
    values.put(SqlInfo.SQL_PROCEDURE_TERM, "procedure");
    values.put(SqlInfo.SQL_KEYWORDS, CollectionConverters.asJava(SQLKeywordUtils.keywords()));
    values.put(
        SqlInfo.SQL_DEFAULT_TRANSACTION_ISOLATION,
        (long) SqlTransactionIsolationLevel.SQL_TRANSACTION_NONE_VALUE);
    values.put(
        SqlInfo.SQL_SUPPORTED_TRANSACTIONS_ISOLATION_LEVELS,
        createBitmask(SqlTransactionIsolationLevel.SQL_TRANSACTION_NONE));
    values.put(
        SqlInfo.SQL_SUPPORTED_RESULT_SET_TYPES,
        createBitmask(SqlSupportedResultSetType.SQL_RESULT_SET_TYPE_FORWARD_ONLY));
    values.put(
        SqlInfo.SQL_SUPPORTED_GRAMMAR,
        createBitmask(
            SupportedSqlGrammar.SQL_MINIMUM_GRAMMAR, SupportedSqlGrammar.SQL_CORE_GRAMMAR));
    values.put(
        SqlInfo.SQL_SUPPORTED_GROUP_BY,
        createBitmask(
            SqlSupportedGroupBy.SQL_GROUP_BY_UNRELATED,
            SqlSupportedGroupBy.SQL_GROUP_BY_BEYOND_SELECT));
    values.put(
        SqlInfo.SQL_SUPPORTED_UNIONS,
        createBitmask(SqlSupportedUnions.SQL_UNION, SqlSupportedUnions.SQL_UNION_ALL));
    values.put(
        SqlInfo.SQL_OUTER_JOINS_SUPPORT_LEVEL,
        createBitmask(
            SqlOuterJoinsSupportLevel.SQL_LIMITED_OUTER_JOINS,
            SqlOuterJoinsSupportLevel.SQL_FULL_OUTER_JOINS));
    values.put(
        SqlInfo.SQL_SUPPORTED_SUBQUERIES,
        createBitmask(
            SqlSupportedSubqueries.SQL_SUBQUERIES_IN_COMPARISONS,
            SqlSupportedSubqueries.SQL_SUBQUERIES_IN_EXISTS,
            SqlSupportedSubqueries.SQL_SUBQUERIES_IN_INS));
    return values.entrySet().stream()
        .filter(
            entry -> requestedIds.isEmpty() || requestedIds.contains(entry.getKey().getNumber()))
        .map(entry -> List.of(entry.getKey().getNumber(), entry.getValue()))
        .toList();
  }

  private static String getVersion(Class<?> type) {
    return Objects.requireNonNullElse(type.getPackage().getImplementationVersion(), "unknown");
  }

  private static int createBitmask(ProtocolMessageEnum... options) {
    return (int) SqlInfoOptionsUtils.createBitmaskFromEnums(options);
  }

  /**
   * Returns rows in the protocol's type info schema, for the JDBC types that {@code filter}
   * accepts.
   */
  static List<List<Object>> listTypes(IntPredicate filter) {
    return TYPES.stream()
        .filter(type -> filter.test(type.jdbcType()))
        .map(ServerCapabilities::createTypeRow)
        .toList();
  }

  private static List<Object> createTypeRow(SqlType type) {
    boolean isDecimal = type.jdbcType() == Types.DECIMAL;
    boolean isString = type.name().equals("STRING");
    boolean isNumber =
        type.size() != null && type.literalPrefix() == null && type.jdbcType() != Types.BIT;
    Map<String, Object> values = new HashMap<>();
    values.put("type_name", type.name());
    values.put("data_type", type.jdbcType());
    values.put("sql_data_type", type.jdbcType());
    values.put("column_size", type.size());
    values.put("nullable", DatabaseMetaData.typeNullable);
    values.put("case_sensitive", isString);
    values.put(
        "searchable", isString ? DatabaseMetaData.typeSearchable : DatabaseMetaData.typePredBasic);
    values.put("fixed_prec_scale", false);
    if (type.literalPrefix() != null) {
      values.putAll(Map.of("literal_prefix", type.literalPrefix(), "literal_suffix", "'"));
    }
    if (isNumber) {
      values.putAll(
          Map.of("unsigned_attribute", false, "auto_increment", false, "num_prec_radix", 10));
    }
    if (isDecimal) {
      values.putAll(
          Map.of(
              "create_params",
              List.of("precision", "scale"),
              "minimum_scale",
              0,
              "maximum_scale",
              DecimalType.MAX_SCALE()));
    }
    return FlightSqlProducer.Schemas.GET_TYPE_INFO_SCHEMA.getFields().stream()
        .map(field -> values.get(field.getName()))
        .toList();
  }
}
