package dev.sluice.delta.sync.model;

import dev.sluice.testing.Database;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A source column's type, the Spark type that it is read as, and its generated values. */
enum ColumnType {
  INT("int", "int", "INT", Integer.class, "0", "1", "-1", "2147483647"),
  BIGINT("bigint", "bigint", "BIGINT", Long.class, "0", "4294967296", "-9007199254740993"),
  DECIMAL("numeric(9,2)", "decimal(9,2)", "DECIMAL(9,2)", BigDecimal.class, "0", "12.35", "-0.01"),
  WIDE_DECIMAL(
      "numeric(12,4)", "decimal(12,4)", "DECIMAL(12,4)", BigDecimal.class, "12.3456", "12.35"),
  DOUBLE("float8", "double", "DOUBLE", Double.class, "0", "0.1", "0.10000000000000002", "1e300"),
  TEXT(
      "text", "varchar(60)", "STRING", String.class, "''", "'a'", "'A'", "'a '", "'NULL'", "'é,|'"),
  DATE("date", "date", "DATE", LocalDate.class, "'2024-02-29'", "'1970-01-01'", "'9999-12-31'"),
  TIMESTAMP(
      "timestamp",
      "datetime(6)",
      "TIMESTAMP_NTZ",
      LocalDateTime.class,
      "'2024-03-10 02:30:00'",
      "'2024-03-10 02:30:00.000001'"),
  BINARY("bytea", "varbinary(20)", "BINARY", byte[].class, "''", "'a'", "'A'", "'a '"),
  /** On PostgreSQL, the labels of {@code mood} are renamed, so a value names one by position. */
  ENUM("mood", "enum('low','high')", "STRING", String.class, "1", "2"),
  /** Only a key has this type. */
  UUID("uuid", "char(36)", "STRING", String.class);

  private final String postgresType;
  private final String mySqlType;
  private final String sparkType;
  private final Class<?> valueClass;
  private final List<String> literals;

  ColumnType(
      String postgresType,
      String mySqlType,
      String sparkType,
      Class<?> valueClass,
      String... literals) {
    this.postgresType = postgresType;
    this.mySqlType = mySqlType;
    this.sparkType = sparkType;
    this.valueClass = valueClass;
    this.literals = List.of(literals);
  }

  static ColumnType chooseValueType(Random random) {
    return values()[random.nextInt(UUID.ordinal())];
  }

  String getSourceType(Database database) {
    if (this == UUID && database == Database.MARIADB) {
      return "uuid";
    }
    return database == Database.POSTGRESQL ? postgresType : mySqlType;
  }

  String getSparkType() {
    return sparkType;
  }

  /** Returns the types that ALTER TABLE may change this type to: wider, narrower or unrelated. */
  List<ColumnType> getConversions() {
    return switch (this) {
      case INT -> List.of(BIGINT, TEXT, DOUBLE);
      case BIGINT -> List.of(INT, TEXT);
      case DECIMAL -> List.of(WIDE_DECIMAL, TEXT);
      case WIDE_DECIMAL -> List.of(DECIMAL, DOUBLE);
      case DATE -> List.of(TIMESTAMP);
      case TIMESTAMP -> List.of(DATE);
      case DOUBLE, TEXT, BINARY, ENUM, UUID -> List.of();
    };
  }

  /** Returns a constant that is not NULL. Few values exist, so that rows often look alike. */
  String generateValue(Database database, Random random) {
    String literal = literals.get(random.nextInt(literals.size()));
    if (database == Database.POSTGRESQL && this == DOUBLE && random.nextBoolean()) {
      return List.of("'NaN'", "'-0'", "'0'", "'Infinity'").get(random.nextInt(4)) + "::float8";
    }
    if (this == ENUM) {
      return database == Database.POSTGRESQL
          ? "(enum_range(NULL::mood))[" + literal + "]"
          : literal.equals("1") ? "'low'" : "'high'";
    }
    return literal;
  }

  @Nullable Object readValue(ResultSet row, int index) throws SQLException {
    if (valueClass == byte[].class) {
      return row.getBytes(index);
    }
    return valueClass == String.class ? row.getString(index) : row.getObject(index, valueClass);
  }
}
