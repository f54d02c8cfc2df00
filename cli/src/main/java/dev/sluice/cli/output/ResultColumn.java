package dev.sluice.cli.output;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** A column of a result, addressed by index because names may repeat. */
public record ResultColumn(String name, int index, ValueFormatter formatter) {
  static List<ResultColumn> fromSchema(StructType schema, String timeZone) {
    StructField[] fields = schema.fields();
    return IntStream.range(0, fields.length)
        .mapToObj(i ->
            new ResultColumn(
                fields[i].name(), i, new ValueFormatter(fields[i].dataType(), timeZone)))
        .toList();
  }

  /** JSON and Parquet identify a value by its name, so a second {@code id} becomes {@code id_1}. */
  static List<String> getUniqueNames(List<ResultColumn> columns) {
    List<String> names = columns.stream().map(ResultColumn::name).toList();
    Set<String> reservedNames = new HashSet<>(names);
    Set<String> seenNames = new HashSet<>();
    List<String> uniqueNames = new ArrayList<>();
    for (String name : names) {
      String uniqueName = name;
      if (!seenNames.add(name)) {
        for (int suffix = 1; !reservedNames.add(uniqueName); suffix++) {
          uniqueName = name + "_" + suffix;
        }
      }
      uniqueNames.add(uniqueName);
    }
    return uniqueNames;
  }

  @Nullable Object getValue(InternalRow row) {
    return row.isNullAt(index) ? null : row.get(index, formatter.getType());
  }

  public String formatValue(InternalRow row) {
    return formatter.format(getValue(row));
  }
}
