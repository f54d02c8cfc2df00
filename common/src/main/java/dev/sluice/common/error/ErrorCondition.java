package dev.sluice.common.error;

/** The error conditions that Sluice raises. Programs match their names and SQLSTATEs. */
public enum ErrorCondition {
  // Connections and drivers
  CONNECTION_FAILED("08001", "The connection to the database could not be opened."),
  TOO_MANY_CONNECTIONS("53300", "The server, the user or a pooler is at its connection limit."),
  CONNECTION_NOT_FOUND("42704", "No connection has the name."),
  CONNECTION_ALREADY_EXISTS("42710", "A connection already has the name."),
  CONNECTION_IN_USE("2BP01", "A catalog uses the connection, so it cannot be dropped."),
  CATALOG_ALREADY_EXISTS("42710", "A catalog already has the name."),
  DRIVER_NOT_FOUND("IM002", "No JDBC driver has the class name or accepts the URL."),
  DRIVER_LOAD_FAILED("IM003", "The JDBC driver cannot be loaded, or is ambiguous."),
  SECRET_NOT_FOUND("42704", "No environment variable, file or stored entry has the credential."),
  INVALID_SECRET("42616", "A secret has an invalid name, or its file cannot be read."),
  UNSAFE_CREDENTIAL("42616", "A credential is in a setting or location that is not redacted."),

  // Invalid input
  UNKNOWN_OPTION("42616", "The connection, catalog or table has no such option."),
  MISSING_OPTION("42616", "A required option is missing."),
  INVALID_OPTION("42616", "An option has an invalid value, or conflicts with another."),
  INVALID_ARGUMENT("22023", "An argument of a function, procedure or command is invalid."),
  INVALID_NAME("42602", "A name is malformed or reserved, or the source cannot quote it."),
  INVALID_QUERY("42601", "The text for the source is not exactly one query."),
  INVALID_LOCATION("42K05", "The location cannot contain a lakehouse."),
  INVALID_TABLE_DEFINITION("42P16", "The columns or clauses of CREATE TABLE are invalid."),
  INVALID_INPUT_FILE("F0000", "The launcher cannot read or parse one of its input files."),
  UNDEFINED_VARIABLE("42P02", "A script refers to a variable that has no value."),
  NOT_A_DELTA_TABLE("42809", "The operation needs a Delta table."),

  // Unsupported operations and environments
  READ_ONLY_CATALOG("25006", "A foreign catalog cannot be changed."),
  UNSUPPORTED_OPERATION("0A000", "Sluice does not support the statement on this object."),
  UNSUPPORTED_SOURCE("56038", "The version or the configuration of the database is not supported."),
  UNSUPPORTED_STORAGE("56038", "The storage lacks a guarantee that the operation needs."),
  UNSUPPORTED_ENVIRONMENT("56038", "The Spark version or the locale is not supported."),
  MISSING_DEPENDENCY(
      "56038", "A library or a session extension that the feature needs is missing."),

  // Execution
  SCHEMA_CHANGED("55000", "The columns of a remote table changed after they were resolved."),
  CONCURRENT_MODIFICATION("40001", "A concurrent statement dropped or replaced the object."),
  SNAPSHOT_LOST("40000", "A read cannot continue or be repeated in the same snapshot."),
  QUERY_TIMEOUT("HYT00", "A query exceeded its time limit."),
  UNSUPPORTED_VALUE("22000", "The target column cannot represent a value."),
  WRITE_FAILED("58000", "A write to a JDBC table failed."),
  WRITE_OUTCOME_UNKNOWN("08007", "COMMIT had no response, so the write may have been committed."),
  CHECK_NOT_APPLICABLE("55000", "The catalog has no table or column that check_catalog can use."),
  MAINTENANCE_FAILED("58000", "The health check or the maintenance of a table failed."),
  INVALID_SYNC_TARGET("55000", "The target is not a copy that sync may change."),
  DUPLICATE_KEY("23505", "Several rows of the source have the same key."),
  MASS_DELETE("55000", "A sync would delete over half of the target's rows."),

  // The launcher's server
  SERVER_START_FAILED("58000", "The server cannot listen on its address."),
  LOGIN_FAILED("28000", "The server's user name or password is wrong, or too many logins failed."),
  SESSION_ENDED("08003", "The client's session on the server has ended."),

  // Files
  IO_ERROR("58030", "A file or directory cannot be read, written or deleted."),
  CORRUPT_METADATA("XX001", "A metadata file of Sluice's or a Delta log is corrupt."),
  UNSUPPORTED_FORMAT_VERSION("56038", "A newer version of Sluice wrote the file."),

  // Spark's conditions
  AMBIGUOUS_REFERENCE(
      "AMBIGUOUS_REFERENCE", "42704", "Several names match and differ only in case."),
  ARITHMETIC_OVERFLOW("ARITHMETIC_OVERFLOW", "22003", "Pushed arithmetic overflowed."),
  CAST_INVALID_INPUT("CAST_INVALID_INPUT", "22018", "A pushed cast received a malformed value."),
  CAST_OVERFLOW("CAST_OVERFLOW", "22003", "A remote value is out of the range of its Spark type."),
  CATALOG_NOT_FOUND("CATALOG_NOT_FOUND", "42P08", "No catalog of the required type has the name."),
  COLUMN_ALREADY_EXISTS(
      "COLUMN_ALREADY_EXISTS", "42711", "A remote query has two columns of one name."),
  COLUMN_NOT_FOUND(
      "COLUMN_NOT_FOUND", "42703", "An option or argument names a column that does not exist."),
  DIVIDE_BY_ZERO("DIVIDE_BY_ZERO", "22012", "Pushed arithmetic divided by zero."),
  EXPECT_TABLE_NOT_VIEW(
      "EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE",
      "42809",
      "The operation needs a table, and the name is a view's."),
  FAILED_JDBC(
      "FAILED_JDBC.UNCLASSIFIED", "HV000", "A remote statement or the read of its result failed."),
  INVALID_ARRAY_INDEX("INVALID_ARRAY_INDEX", "22003", "A pushed array index is out of bounds."),
  MALFORMED_RECORD_IN_PARSING(
      "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
      "22023",
      "A pushed parse_json received a document that exceeds Spark's limits."),
  INVALID_SCHEMA_OR_RELATION_NAME(
      "INVALID_SCHEMA_OR_RELATION_NAME", "42602", "A lakehouse does not allow the name."),
  INVALID_SETTING("INVALID_CONF_VALUE.REQUIREMENT", "22022", "A setting has an invalid value."),
  LOCATION_ALREADY_EXISTS(
      "LOCATION_ALREADY_EXISTS",
      "42710",
      "The directory of a new table or schema contains other data."),
  MALFORMED_RECORD(
      "MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION",
      "22023",
      "A CSV or JSON file is malformed, or a value does not have its column's type."),
  OPERATION_CANCELED("OPERATION_CANCELED", "HY008", "The statement was canceled or has ended."),
  PARSE_SYNTAX_ERROR(
      "PARSE_SYNTAX_ERROR", "42601", "A script has an unclosed quote, comment or block."),
  PATH_NOT_FOUND("PATH_NOT_FOUND", "42K03", "The path does not exist."),
  ROUTINE_NOT_FOUND("ROUTINE_NOT_FOUND", "42883", "The catalog sys has no such procedure."),
  SCALAR_SUBQUERY_TOO_MANY_ROWS(
      "SCALAR_SUBQUERY_TOO_MANY_ROWS", "21000", "A pushed scalar subquery returned several rows."),
  SCHEMA_NOT_EMPTY(
      "SCHEMA_NOT_EMPTY", "2BP01", "The directory of the schema contains unknown files."),
  SCHEMA_NOT_FOUND("SCHEMA_NOT_FOUND", "42704", "The schema does not exist."),
  TABLE_OR_VIEW_NOT_FOUND("TABLE_OR_VIEW_NOT_FOUND", "42P01", "The table or view does not exist.");

  private final String conditionName;
  private final String sqlState;
  private final String description;

  /** A condition that Sluice defines. */
  ErrorCondition(String sqlState, String description) {
    this.conditionName = "SLUICE_" + name();
    this.sqlState = sqlState;
    this.description = description;
  }

  /** A condition that Spark defines, with Spark's name and SQLSTATE. */
  ErrorCondition(String sparkName, String sqlState, String description) {
    this.conditionName = sparkName;
    this.sqlState = sqlState;
    this.description = description;
  }

  /** Returns the name that users see, such as {@code SLUICE_CONNECTION_FAILED}. */
  public String getName() {
    return conditionName;
  }

  public String getSqlState() {
    return sqlState;
  }

  public String getDescription() {
    return description;
  }
}
