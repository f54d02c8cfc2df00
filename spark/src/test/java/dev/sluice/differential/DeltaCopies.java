package dev.sluice.differential;

import dev.sluice.testing.ExecutedQuery;
import dev.sluice.testing.TestSpark;
import dev.sluice.testing.TestStorage;
import java.nio.file.Path;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;

/** Copies of small tables in Delta. Tables with equal contents share a copy. Thread-safe. */
final class DeltaCopies {
  private static final int MAX_ROW_COUNT = 20_000;

  private static final Pattern UNSUPPORTED_TYPE =
      Pattern.compile("string collate .*|interval.*|time\\(.*");

  private final Path directory = TestSpark.createTempDirectory();
  private final Map<String, String> locationByKey = new ConcurrentHashMap<>();

  /**
   * Defines the temporary view {@code name} as a Delta copy of the table or view of that name. A
   * column of a scalar type that Delta lacks is stored as a string, which the view casts back.
   */
  void replaceWithCopy(SparkSession session, String name) {
    Dataset<Row> table = session.table(name);
    StructField[] fields = table.schema().fields();
    // Delta rejects some column names.
    String[] storedNames =
        IntStream.range(0, fields.length).mapToObj(i -> "c" + i).toArray(String[]::new);
    Column[] storedColumns = new Column[fields.length];
    Column[] viewColumns = new Column[fields.length];
    for (int i = 0; i < fields.length; i++) {
      Column column = new Column(storedNames[i]);
      DataType type = fields[i].dataType();
      boolean isCast = UNSUPPORTED_TYPE.matcher(type.typeName()).matches();
      storedColumns[i] = isCast ? column.cast(DataTypes.StringType).as(storedNames[i]) : column;
      viewColumns[i] = (isCast ? column.cast(type) : column).as(fields[i].name());
    }
    Dataset<Row> rows = table.toDF(storedNames).select(storedColumns).limit(MAX_ROW_COUNT);
    String contents = rows.schema().catalogString() + ExecutedQuery.of(rows).values();
    session
        .read()
        .format("delta")
        .load(writeIfAbsent(contents, () -> rows))
        .select(viewColumns)
        .createOrReplaceTempView(name);
  }

  /** Returns the location of the Delta table for {@code key}, which the first call writes. */
  String writeIfAbsent(String key, Supplier<Dataset<Row>> rows) {
    return locationByKey.computeIfAbsent(
        key,
        _ -> {
          String location =
              TestStorage.getLocation(directory.resolve(UUID.randomUUID().toString()));
          rows.get().coalesce(1).write().format("delta").save(location);
          return location;
        });
  }
}
