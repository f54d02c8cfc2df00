package dev.sluice.delta.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.interop.ScalaConverters;
import dev.sluice.shim.CaseClassCopier;
import java.io.IOException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.delta.actions.AddFile;
import org.junit.jupiter.api.Test;

class WideStatisticsTest {
  /** Jackson parses a string of over 32 KB through a buffer, whose offsets restart. */
  @Test
  void keepsBoundsOfThousandsOfColumns() throws IOException {
    String bounds =
        IntStream.range(0, 5000)
            .mapToObj(index -> "\"c" + index + "\": " + (index % 2 == 0 ? "1.10" : "\"é}\\\"\""))
            .collect(Collectors.joining(", ", "{ ", " }"));
    String template =
        "{\"numRecords\":3,\"minValues\":%1$s%2$s,\"maxValues\":%1$s%2$s,\"tightBounds\":%3$s}";
    String statistics = template.formatted(" ", bounds, true);
    AddFile file =
        CaseClassCopier.create(
            AddFile.class,
            Map.of(
                "path",
                "a",
                "partitionValues",
                ScalaConverters.toScalaMap(Map.of()),
                "size",
                1L,
                "modificationTime",
                1L,
                "dataChange",
                true,
                "stats",
                statistics));

    assertThat(WideStatistics.widenStatistics(file, statistics))
        .isEqualTo(template.formatted("", bounds, false));
  }
}
