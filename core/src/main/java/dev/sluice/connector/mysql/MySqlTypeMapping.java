package dev.sluice.connector.mysql;

import dev.sluice.connector.mysql.TimestampMapping.EpochAccess;
import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sql.mapping.CastMapping;
import dev.sluice.sql.mapping.RoundedDecimalMapping;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Maps the types of MySQL and MariaDB to Spark's.
 *
 * @param divisionScale the session's div_precision_increment
 * @param fixedOffset whether the session's time zone has no transitions
 */
record MySqlTypeMapping(
    boolean mariaDb, boolean tinyInt1isBit, int divisionScale, boolean fixedOffset) {
  static final int DEFAULT_DIVISION_SCALE = 4;

  private static final Pattern DECLARATION = Pattern.compile("(\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?");

  /** BIGINT overflow is the only error that a SELECT raises. */
  private static final String UNDERFLOW_GUARD =
      "(%4$s + 0 * (" + Long.MAX_VALUE + " + (%1$s <> 0 AND ABS(%1$s) < %3$s)))";

  private static final ValueMapping AS_NUMBER = new CastMapping("CAST({0} + 0 AS SIGNED)");

  /** FLOAT prints only six digits, and DOUBLE(m,d) compares within a tolerance. */
  private static final ValueMapping AS_DOUBLE = new CastMapping("CAST({0} AS DOUBLE)");

  /** MySQL computes COALESCE(f, 16777217) as a DOUBLE, and declares it a FLOAT. */
  private static final ValueMapping AS_FLOAT =
      new CastMapping("CAST(CAST({0} AS FLOAT) AS DOUBLE)");

  private static final int DOUBLE_DIGITS = 15;
  private static final ValueMapping AS_BYTES = new CastMapping("CAST({0} AS BINARY)");
  private static final int TINY_MAX_LENGTH = 255;
  private static final int TEXT_OUTPUT_MAX_LENGTH = 64;

  private record MappedType(ScalarType type, ValueMapping mapping, int maxLength) {
    MappedType(ScalarType type, ValueMapping mapping) {
      this(type, mapping, RemoteColumnHandle.UNLIMITED);
    }
  }

  RemoteColumnHandle mapColumn(RelationKind kind, ColumnDeclaration column) {
    String declaration = column.type().toLowerCase(Locale.ROOT);
    Matcher matcher = DECLARATION.matcher(declaration);
    String baseType = matcher.lookingAt() ? matcher.group(1) : "";
    int size =
        baseType.isEmpty() || matcher.group(2) == null
            ? -1
            : (int) Math.min(Long.parseLong(matcher.group(2)), RemoteColumnHandle.UNLIMITED);
    int scale =
        baseType.isEmpty() || matcher.group(3) == null ? 0 : Integer.parseInt(matcher.group(3));
    MappedType mappedType =
        findNumericType(kind, baseType, size, scale, declaration.contains(" unsigned"))
            .orElseGet(() ->
                mapNonNumericType(kind, baseType, size, column.collation(), declaration.length()));
    return new RemoteColumnHandle(
        column.name(),
        mappedType.type(),
        column.nullable()
            || kind == RelationKind.COMPUTED
            || !mappedType.mapping().preservesNulls(),
        mappedType.maxLength(),
        mappedType.mapping(),
        column.comment());
  }

  private Optional<MappedType> findNumericType(
      RelationKind kind, String baseType, int size, int scale, boolean unsigned) {
    if (baseType.equals("tinyint") && size == 1 && tinyInt1isBit) {
      return Optional.of(new MappedType(ScalarType.BOOLEAN, new CastMapping("({0} <> 0)")));
    }
    return Optional.ofNullable(
        switch (baseType) {
          case "tinyint", "boolean" ->
              new MappedType(unsigned ? ScalarType.SHORT : ScalarType.BYTE, ValueMapping.IDENTITY);
          case "smallint" ->
              new MappedType(unsigned ? ScalarType.INT : ScalarType.SHORT, ValueMapping.IDENTITY);
          case "mediumint" -> new MappedType(ScalarType.INT, ValueMapping.IDENTITY);
          case "int", "integer" ->
              new MappedType(unsigned ? ScalarType.LONG : ScalarType.INT, ValueMapping.IDENTITY);
          case "bigint" ->
              new MappedType(
                  unsigned ? ScalarType.createDecimal(20, 0) : ScalarType.LONG,
                  ValueMapping.IDENTITY);
          case "decimal" -> mapDecimal(kind, size, scale);
          case "float" ->
              new MappedType(
                  ScalarType.FLOAT, kind == RelationKind.COMPUTED ? AS_FLOAT : AS_DOUBLE);
          case "double" -> new MappedType(ScalarType.DOUBLE, getDoubleMapping(kind, size, scale));
          // Without the cast, a comparison with a YEAR treats 24 as 2024.
          case "year" -> new MappedType(ScalarType.SHORT, AS_NUMBER);
          case "bit" ->
              size == 1
                  ? new MappedType(ScalarType.BOOLEAN, AS_NUMBER)
                  : new MappedType(ScalarType.BINARY, getBitMapping(kind, size), Long.BYTES);
          default -> null;
        });
  }

  /** MariaDB casts a computed BIT to its decimal digits, unless the plan materializes it. */
  private static ValueMapping getBitMapping(RelationKind kind, int bitCount) {
    int hexDigits = 2 * ((bitCount + Byte.SIZE - 1) / Byte.SIZE);
    return kind == RelationKind.COMPUTED
        ? new CastMapping("UNHEX(LPAD(HEX({0} + 0), " + hexDigits + ", '0'))")
        : AS_BYTES;
  }

  /** DOUBLE(m,d) is formatted with scale d, regardless of the value's own digits. */
  private static ValueMapping getDoubleMapping(RelationKind kind, int precision, int scale) {
    if (precision < 0) {
      return ValueMapping.IDENTITY;
    }
    // Connector/J reports a scale of 0 for a DOUBLE that has no fixed scale.
    return scale > 0 && (kind == RelationKind.COMPUTED || precision <= DOUBLE_DIGITS)
        ? new CastMapping("CAST(ROUND({0}, " + scale + ") AS DOUBLE)")
        : AS_DOUBLE;
  }

  /**
   * In a view, only a division produces more digits than are declared, and it increases the scale.
   */
  private boolean mayExceedScale(RelationKind kind, int scale) {
    return switch (kind) {
      case TABLE -> false;
      case REMOTE_TABLE -> true;
      case COMPUTED -> scale >= Math.min(divisionScale, DEFAULT_DIVISION_SCALE);
    };
  }

  private MappedType mapDecimal(RelationKind kind, int precision, int scale) {
    ScalarType type = ScalarType.createNearestDecimal(Math.max(precision, scale), scale);
    ValueMapping mapping =
        type.scale() < scale
            ? new RoundedDecimalMapping(type.scale(), UNDERFLOW_GUARD)
            : ValueMapping.IDENTITY;
    return new MappedType(
        type,
        mayExceedScale(kind, scale) ? new ComputedColumnMappings.Decimal(scale, mapping) : mapping);
  }

  private ValueMapping getDateTimeMapping(RelationKind kind, int scale) {
    return scale < ColumnDeclaration.MAX_FRACTION_DIGITS && mayExceedScale(kind, scale)
        ? new ComputedColumnMappings.DateTime(scale)
        : new MySqlValueMappings.ZeroDate();
  }

  private ValueMapping getTimestampMapping(RelationKind kind, int scale) {
    if (mariaDb) {
      return new TimestampMapping(scale, EpochAccess.ALWAYS);
    }
    if (kind != RelationKind.COMPUTED) {
      return new TimestampMapping(scale, EpochAccess.DIRECT_REFERENCE);
    }
    return new TimestampMapping(scale, fixedOffset ? EpochAccess.UNNECESSARY : EpochAccess.COPY);
  }

  private MappedType mapNonNumericType(
      RelationKind kind, String baseType, int size, String collation, int declarationLength) {
    ValueMapping textMapping =
        new CollationMapping(Collation.of(collation, baseType.equals("char")), mariaDb);
    ValueMapping unindexedMapping = new CollationMapping(Collation.UNKNOWN, mariaDb);
    return switch (baseType) {
      case "date" -> new MappedType(ScalarType.DATE, new MySqlValueMappings.ZeroDate());
      case "datetime" ->
          new MappedType(ScalarType.TIMESTAMP_NTZ, getDateTimeMapping(kind, Math.max(0, size)));
      case "timestamp" ->
          new MappedType(ScalarType.TIMESTAMP, getTimestampMapping(kind, Math.max(0, size)));
      case "char", "varchar" -> new MappedType(ScalarType.STRING, textMapping, size);
      case "tinytext" -> new MappedType(ScalarType.STRING, textMapping, TINY_MAX_LENGTH);
      case "text" ->
          new MappedType(ScalarType.STRING, textMapping, MySqlDialect.MAX_SORT_KEY_LENGTH);
      case "mediumtext", "longtext" -> new MappedType(ScalarType.STRING, textMapping);
      case "enum", "set" ->
          new MappedType(
              ScalarType.STRING, unindexedMapping, Math.max(declarationLength, TINY_MAX_LENGTH));
      case "binary", "varbinary" -> new MappedType(ScalarType.BINARY, ValueMapping.IDENTITY, size);
      case "tinyblob" -> new MappedType(ScalarType.BINARY, ValueMapping.IDENTITY, TINY_MAX_LENGTH);
      case "blob" ->
          new MappedType(
              ScalarType.BINARY, ValueMapping.IDENTITY, MySqlDialect.MAX_SORT_KEY_LENGTH);
      case "mediumblob", "longblob" -> new MappedType(ScalarType.BINARY, ValueMapping.IDENTITY);
      case "geometry",
          "point",
          "linestring",
          "polygon",
          "multipoint",
          "multilinestring",
          "multipolygon",
          "geometrycollection",
          "geomcollection",
          "vector" ->
          new MappedType(ScalarType.BINARY, AS_BYTES);
      case "uuid" ->
          new MappedType(ScalarType.STRING, new MySqlValueMappings.Uuid(), TEXT_OUTPUT_MAX_LENGTH);
      case "time", "inet4", "inet6" ->
          new MappedType(
              ScalarType.STRING,
              new MySqlValueMappings.TextOutput(mariaDb),
              TEXT_OUTPUT_MAX_LENGTH);
      default -> new MappedType(ScalarType.STRING, unindexedMapping);
    };
  }

  RemoteColumnHandle convertColumn(RemoteColumnHandle column, ScalarType targetType) {
    ScalarType type = column.type();
    boolean hasTextOutput = type.isTemporal() || type.hasKind(ScalarType.Kind.DECIMAL);
    boolean readsText =
        (targetType.hasKind(ScalarType.Kind.STRING) && hasTextOutput)
            || (targetType.isFloatingPoint() && type.hasKind(ScalarType.Kind.DECIMAL));
    if (!readsText) {
      return column;
    }
    ValueMapping textOutput = new MySqlValueMappings.TextOutput(mariaDb);
    return column.withType(
        ScalarType.STRING,
        column.storage() instanceof TimestampMapping timestamp
            ? new MySqlValueMappings.TimestampText(timestamp, textOutput)
            : textOutput);
  }
}
