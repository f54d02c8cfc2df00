package dev.sluice.connector.postgresql;

import dev.sluice.ir.RemoteColumnHandle;
import dev.sluice.ir.ScalarType;
import dev.sluice.sql.ValueMapping;
import dev.sluice.sql.mapping.CastMapping;
import dev.sluice.sql.mapping.RoundedDecimalMapping;
import dev.sluice.sql.mapping.StandardValueMappings;
import java.sql.Array;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Maps PostgreSQL's types to Spark's.
 *
 * @param bytewiseDefault whether the database's default collation compares bytes
 * @param hasIcu whether the database has ICU's root collation
 */
record PostgresTypeMapping(ServerEncoding encoding, boolean bytewiseDefault, boolean hasIcu) {
  private static final ScalarType UNCONSTRAINED_NUMERIC =
      ScalarType.createDecimal(ScalarType.MAX_PRECISION, 18);

  /** A 64-bit count of the currency's smallest unit, whose scale depends on lc_monetary. */
  private static final ScalarType MONEY_AMOUNT = ScalarType.createDecimal(29, 10);

  /** The cast fails, with an error of class 22 that quotes its input. */
  private static final String UNDERFLOW_GUARD =
      "CASE WHEN scale(%1$s) > %2$s AND %1$s <> 0 AND abs(%1$s) < %3$s THEN CAST('"
          + RoundedDecimalMapping.UNDERFLOW_MARKER
          + "' || %1$s AS numeric) ELSE %4$s END";

  /** A type modifier includes the size of a value's header. */
  private static final int HEADER_SIZE = 4;

  /** The types that map to Spark's by name alone, without a conversion. */
  private static final Map<String, ScalarType> DIRECT_TYPES =
      Map.of(
          "bool",
          ScalarType.BOOLEAN,
          "int2",
          ScalarType.SHORT,
          "int4",
          ScalarType.INT,
          "int8",
          ScalarType.LONG,
          "float4",
          ScalarType.FLOAT,
          "float8",
          ScalarType.DOUBLE,
          "bytea",
          ScalarType.BINARY);

  private static final Map<String, ScalarType> TEMPORAL_TYPES =
      Map.of(
          "date",
          ScalarType.DATE,
          "timestamp",
          ScalarType.TIMESTAMP_NTZ,
          "timestamptz",
          ScalarType.TIMESTAMP);

  /**
   * Where a relation's rows are stored. A foreign table's constraints, collation and scale are only
   * declared, and a predicate that is shipped to its server sees the remote ones.
   */
  enum RowLocation {
    LOCAL,
    FOREIGN,
    /** A view or a parent table over a foreign table. */
    PARTLY_FOREIGN
  }

  private record MappedType(ScalarType type, ValueMapping mapping) {}

  /**
   * Returns a query that resolves domains and arrays to a base type, for each row of {@code
   * columns}.
   */
  String buildQuery(String columns) {
    return """
    WITH RECURSIVE listed(number, name, type, modifier, dimensions, required, collation_id, comment, hash) AS (%s),
    walk(number, type, modifier, depth) AS (
      SELECT number, type, modifier, 0 FROM listed
      UNION ALL
      SELECT w.number, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,
             CASE WHEN t.typtype = 'd' THEN t.typtypmod ELSE w.modifier END,
             CASE WHEN t.typtype = 'd' THEN w.depth ELSE w.depth + 1 END
      FROM walk w, LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = w.type OFFSET 0) t
      WHERE t.typtype = 'd' OR t.typinput = 'array_in'::regproc)
    SELECT %s, %s, l.dimensions, l.required, l.hash, t.typtype, w.modifier, w.depth, w.type = l.type AS direct, t.typarray = l.type AS direct_array,
           CASE WHEN t.typnamespace = 'pg_catalog'::regnamespace OR t.typname = 'citext' THEN t.typname ELSE '' END AS type_name,
           t.oid::int8 AS type_id, t.typdelim = ',' AS commas,
           CASE WHEN t.typtype = 'e' THEN ARRAY(SELECT enumlabel::text FROM pg_catalog.pg_enum WHERE enumtypid = t.oid%s) END AS labels,
           l.collation_id::int8, c.collname, c.collisdeterministic, %s AS bytewise
    FROM listed l JOIN walk w USING (number)
    JOIN LATERAL (SELECT * FROM pg_catalog.pg_type WHERE oid = w.type OFFSET 0) t ON t.typtype <> 'd' AND t.typinput <> 'array_in'::regproc
    LEFT JOIN LATERAL (SELECT * FROM pg_catalog.pg_collation WHERE oid = l.collation_id OFFSET 0) c ON true
    ORDER BY number\
    """
        .formatted(
            columns,
            encoding.selectText("l.name"),
            encoding.selectText("l.comment"),
            // Only an ASCII literal is compared with a label in another encoding.
            encoding.isUtf8() ? "" : " AND enumlabel ~ '^[ -~]*$'",
            BytewiseCollations.COLLATION_PREDICATE);
  }

  /** Returns the type modifier of a result column, as pg_attribute would store it. */
  static int getTypeModifier(ResultSetMetaData metadata, int index) throws SQLException {
    int precision = metadata.getPrecision(index);
    if (precision <= 0 || precision == Integer.MAX_VALUE) {
      return -1;
    }
    return HEADER_SIZE
        + (metadata.getColumnTypeName(index).endsWith("numeric")
            ? (precision << 16) | (metadata.getScale(index) & 0x7ff)
            : precision);
  }

  /** Reads one row of {@link #buildQuery}. */
  RemoteColumnHandle mapColumn(ResultSet row, RowLocation location) throws SQLException {
    boolean foreign = location != RowLocation.LOCAL;
    boolean declaredNotNull = row.getBoolean("required");
    MappedType mappedType = mapScalarType(row, foreign);
    boolean zoneDependent = isZoneDependent(mappedType.type(), mappedType.mapping());
    int depth = row.getInt("depth");
    if (depth > 1 || (depth == 1 && !row.getBoolean("commas"))) {
      mappedType =
          new MappedType(
              ScalarType.STRING,
              zoneDependent ? new UtcTextMapping(true) : PostgresValueMappings.TEXT_OUTPUT);
    } else if (depth == 1) {
      ScalarType type = mappedType.type();
      for (int i = 0; i < Math.max(1, row.getInt("dimensions")); i++) {
        type = ScalarType.createArray(type);
      }
      boolean hasTextElements =
          mappedType.type().hasKind(ScalarType.Kind.STRING)
              && !(mappedType.mapping() instanceof PostgresValueMappings.Text);
      ValueMapping element =
          mappedType.type().hasKind(ScalarType.Kind.STRING)
              ? applyEncoding(mappedType.mapping())
              : mappedType.mapping();
      mappedType =
          new MappedType(
              type,
              new PostgresValueMappings.ArrayOf(
                  hasTextElements, zoneDependent, element, row.getBoolean("direct_array")));
    }
    ValueMapping mapping =
        mappedType.type().hasKind(ScalarType.Kind.STRING)
            ? applyEncoding(mappedType.mapping())
            : mappedType.mapping();
    boolean mayViolateNotNull =
        location == RowLocation.PARTLY_FOREIGN || (foreign && declaredNotNull);
    return new RemoteColumnHandle(
        encoding.getText(row, 1),
        mappedType.type(),
        foreign || !declaredNotNull,
        RemoteColumnHandle.UNLIMITED,
        mayViolateNotNull ? new UnenforcedNotNull(mapping) : mapping,
        encoding.getText(row, 2),
        foreign);
  }

  private ValueMapping applyEncoding(ValueMapping text) {
    return encoding.isUtf8()
        ? text
        : new PostgresValueMappings.NonUtf8Text(text, encoding.singleByte());
  }

  /** Returns whether the text of a value depends on the session's time zone. */
  private static boolean isZoneDependent(ScalarType type, RemoteColumnHandle.Storage mapping) {
    return type.hasKind(ScalarType.Kind.TIMESTAMP)
        || mapping instanceof UtcTextMapping
        || (mapping instanceof PostgresValueMappings.ArrayOf array && array.zoneDependent());
  }

  private MappedType mapScalarType(ResultSet row, boolean foreign) throws SQLException {
    String name = row.getString("type_name");
    int modifier = row.getInt("modifier") - HEADER_SIZE;
    Array labels = row.getArray("labels");
    if (labels != null) {
      // A domain over an enum has no operators.
      return new MappedType(
          ScalarType.STRING,
          row.getBoolean("direct")
              ? new PostgresValueMappings.EnumLabel(
                  row.getLong("type_id"), Set.of((String[]) labels.getArray()))
              : PostgresValueMappings.AS_TEXT);
    }
    ScalarType directType = DIRECT_TYPES.get(name);
    if (directType != null) {
      return new MappedType(directType, ValueMapping.IDENTITY);
    }
    ScalarType temporalType = TEMPORAL_TYPES.get(name);
    if (temporalType != null) {
      return new MappedType(temporalType, new PostgresValueMappings.InfiniteTemporal(temporalType));
    }
    return switch (name) {
      case "numeric" -> mapNumeric(modifier, foreign);
      case "oid" -> new MappedType(ScalarType.LONG, new CastMapping("CAST({0} AS int8)"));
      case "text", "varchar" ->
          new MappedType(
              ScalarType.STRING, new PostgresValueMappings.Text(readCollation(row, foreign)));
      case "bpchar" ->
          new MappedType(
              ScalarType.STRING,
              modifier < 0
                  ? PostgresValueMappings.TEXT_OUTPUT
                  : new PostgresValueMappings.PaddedChar(modifier, readCollation(row, foreign)));
      case "citext" ->
          new MappedType(
              ScalarType.STRING, new PostgresValueMappings.Citext(row.getLong("collation_id")));
      case "uuid" -> new MappedType(ScalarType.STRING, new PostgresValueMappings.Uuid());
      case "jsonb" -> new MappedType(ScalarType.STRING, new PostgresValueMappings.Jsonb());
      case "json", "name" -> new MappedType(ScalarType.STRING, PostgresValueMappings.AS_TEXT);
      case "money" -> new MappedType(ScalarType.STRING, PostgresValueMappings.MONEY);
      case "tstzrange", "tstzmultirange" ->
          new MappedType(ScalarType.STRING, new UtcTextMapping(true));
      default -> {
        // A composite, an anonymous record or a user-defined range may contain a timestamptz.
        String kind = row.getString("typtype");
        boolean isRow = kind.equals("c") || name.equals("record");
        boolean isUserRange = name.isEmpty() && (kind.equals("r") || kind.equals("m"));
        yield new MappedType(
            ScalarType.STRING,
            isRow || isUserRange ? new UtcTextMapping(!isRow) : PostgresValueMappings.TEXT_OUTPUT);
      }
    };
  }

  private static MappedType mapNumeric(int modifier, boolean foreign) {
    if (modifier < 0) {
      return new MappedType(
          UNCONSTRAINED_NUMERIC,
          new RoundedDecimalMapping(UNCONSTRAINED_NUMERIC.scale(), UNDERFLOW_GUARD));
    }
    // The scale is 11 signed bits, and may be negative or above the precision.
    int declaredScale = (modifier << 21) >> 21;
    int scale = Math.max(0, declaredScale);
    ScalarType type =
        ScalarType.createNearestDecimal(
            Math.max(0, (modifier >> 16) - declaredScale) + scale, scale);
    if (type.scale() < scale) {
      return new MappedType(type, new RoundedDecimalMapping(type.scale(), UNDERFLOW_GUARD));
    }
    return new MappedType(type, foreign ? new RoundedDecimalMapping(scale) : ValueMapping.IDENTITY);
  }

  private PostgresValueMappings.Collation readCollation(ResultSet row, boolean foreign)
      throws SQLException {
    if (foreign) {
      return new PostgresValueMappings.Collation(row.getLong("collation_id"), false, false, false);
    }
    String name = Objects.requireNonNullElse(row.getString("collname"), "");
    boolean isDefault = name.equals("default");
    return new PostgresValueMappings.Collation(
        row.getLong("collation_id"),
        isDefault,
        row.getBoolean("collisdeterministic"),
        isDefault ? bytewiseDefault : row.getBoolean("bytewise"));
  }

  RemoteColumnHandle convertColumn(RemoteColumnHandle column, ScalarType targetType) {
    ScalarType type = column.type();
    if (column.storage() instanceof UnenforcedNotNull unenforcedNotNull) {
      RemoteColumnHandle convertedColumn =
          convertColumn(column.withType(type, unenforcedNotNull.delegate()), targetType);
      return convertedColumn.withType(
          convertedColumn.type(), new UnenforcedNotNull((ValueMapping) convertedColumn.storage()));
    }
    RemoteColumnHandle.Storage storage =
        column.storage() instanceof PostgresValueMappings.NonUtf8Text text
            ? text.delegate()
            : column.storage();
    boolean zoneDependent = isZoneDependent(type, storage);
    if (type.hasKind(ScalarType.Kind.ARRAY) && targetType.hasKind(ScalarType.Kind.ARRAY)) {
      // Any depth can be decoded; other elements are fetched as text, for Spark to cast.
      boolean sameElements = type.getLeafType().equals(targetType.getLeafType());
      return sameElements
          ? column.withType(targetType, storage)
          : column.withType(
              targetType.withLeafType(ScalarType.STRING),
              new PostgresValueMappings.ArrayOf(
                  true, zoneDependent, StandardValueMappings.FETCH_ONLY, false));
    }

    if (type.hasKind(ScalarType.Kind.DECIMAL) && targetType.isFloatingPoint()) {
      return column.withType(ScalarType.STRING, PostgresValueMappings.TEXT_OUTPUT);
    }
    if (storage.equals(PostgresValueMappings.MONEY)
        && (targetType.isExactNumber() || targetType.isFloatingPoint())) {
      return column.withType(MONEY_AMOUNT, new CastMapping("CAST({0} AS numeric)"));
    }
    if (type.hasKind(ScalarType.Kind.STRING)
        && targetType.hasKind(ScalarType.Kind.BINARY)
        && encoding.isUnspecified()) {
      return column.withType(
          ScalarType.BINARY, new PostgresValueMappings.RawBytes((ValueMapping) storage));
    }
    return targetType.hasKind(ScalarType.Kind.STRING) && !type.hasKind(ScalarType.Kind.STRING)
        ? column.withType(
            ScalarType.STRING,
            applyEncoding(
                zoneDependent ? new UtcTextMapping(true) : PostgresValueMappings.TEXT_OUTPUT))
        : column;
  }
}
