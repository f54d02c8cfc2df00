package dev.sluice.files;

import static dev.sluice.testing.ErrorAssertions.assertFailsWith;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.conf.SluiceConf;
import dev.sluice.lakehouse.LakehouseTestBase;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class FileFormatsTest extends LakehouseTestBase {
  private static final String SCHEMA = "id INT, name STRING, price DECIMAL(9,2)";
  private static final List<String> EXPECTED_ROWS = List.of("1|é \"x\"|1.50", "2|null|null");

  @BeforeEach
  void enableReaders() {
    spark.conf().set(SluiceConf.FILE_READERS_ENABLED.key(), true);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFFID,NAME,PRICE\r\n1,\"é \"\"x\"\"\",1.5\r\n2,,\r\n",
        "\nid;name;price\n\n1;é \"x\";1.5\r\n  \n2;;\n\n",
        "sep=|\r\nid|name|price\r1|é \"x\"|1.5\r2||",
        "id,note,name,price,\n1,a,é \"x\",1.5,\n2,b,,,\n",
        "price\t id\tname\n 1.5\t\"1\"\té \"x\"\n\"\"\t2\t\n"
      })
  void readsCsvAsApplicationsSaveIt(String content) throws IOException {
    assertThat(readFile("csv", content, ", header true")).isEqualTo(EXPECTED_ROWS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "\uFEFF{\"id\":1,\"name\":\"é \\\"x\\\"\",\"price\":1.5}\r\n\r\n{\"id\":2}\r\n",
        "[\n {\"ID\": 1,\n \"Name\": \"é \\\"x\\\"\", \"price\": 1.5},\n {\"id\": 2, \"other\": [{}]}\n]",
        "{\n \"id\": 1, \"name\": \"é \\\"x\\\"\", \"price\": 1.5\n}\n{\n \"id\": 2\n}\n[]"
      })
  void readsJsonInAnyLayout(String content) throws IOException {
    assertThat(readFile("json", content, "")).isEqualTo(EXPECTED_ROWS);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '^',
      value = {
        "csv|id,name,price~1,\"a~b\",1~~2,b|5|2 fields",
        "csv|id,name,price~1,a,1,9|2|4 fields",
        "csv|id,name,price~1,a,1~2,\"b,1~3,c,1|3|not closed",
        "csv|id,name,price~1,\"a \\\"b\\\"\",1|2|option escape",
        "csv|id,name,price~x,a,1|2|'x' of the column id",
        "csv|id;name;price~1;a;1,5|2|option locale",
        "csv|name,key,price~a,1,1|1|neither by name nor by position",
        "csv|Report~id,name,price|1|skipRows",
        "json|{\"id\":1}~{\"id\":\"x\"}|2|column types",
        "json|[{\"id\":1},~{\"id\":2}|2|invalid",
        "json|{\"id\":1}~~7|3|JSON object"
      })
  void reportsLineOfMalformedRecord(
      String format, String content, int lineNumber, String expectedReason) {
    assertFailsWith(
            ErrorCondition.MALFORMED_RECORD,
            () -> readFile(format, content.replace('~', '\n'), ", header true"))
        .hasMessageContainingAll("Line " + lineNumber + " of ", "DATA.TXT", expectedReason);
  }

  @Test
  void appliesExplicitOptions() throws IOException {
    assertThat(readFile("csv", "1,\"é \\\"x\\\"\",1.5\n2,,", ", ESCAPE '\\\\'"))
        .isEqualTo(EXPECTED_ROWS);
    assertThat(readFile("csv", "1,\"é \"\"x\"\"\",1.5\n2,,oops", ", mode 'PERMISSIVE'"))
        .isEqualTo(EXPECTED_ROWS);
    assertThat(
            readFile(
                "csv",
                "Title\n#a\n1:é \"x\":1,5\n2:NA:NA",
                ", sep ':', skipRows 1, comment '#', nullValue 'NA', locale 'de-DE'"))
        .isEqualTo(EXPECTED_ROWS);
    assertThat(readFile("json", "{\"id\":1}\n{\"id\"\n", ", mode 'DROPMALFORMED'"))
        .containsExactly("1|null|null");
  }

  @Test
  void infersSchemaOfEncodedAndCompressedFiles() throws IOException {
    Path file = writeFile("\uFEFFid;name\r\n1;é\r\n", UTF_16LE);
    assertThat(
            queryRows(
                "SELECT typeof(id), name FROM CSV.`"
                    + file
                    + "` WITH (header = true, inferSchema = true)"))
        .containsExactly("int|é");
    writeFile("é", ISO_8859_1);
    assertFailsWith(ErrorCondition.MALFORMED_RECORD, () -> queryRows("FROM csv.`" + file + "`"))
        .hasMessageContaining("option encoding");
    assertThat(queryRows("FROM csv.`" + file + "` WITH (encoding = 'iso-8859-1')"))
        .containsExactly("é");

    Path compressedFile = tempDirectory.resolve("DATA.JSON.GZ");
    try (var out = new GZIPOutputStream(Files.newOutputStream(compressedFile))) {
      out.write("[\n{\"n\": 0.12345678901234567890}]".getBytes(UTF_8));
    }
    assertThat(queryRows("FROM json.`" + compressedFile + "` WITH (prefersDecimal = true)"))
        .containsExactly("0.12345678901234567890");
  }

  @Test
  void rejectsDayNumberAndFilesWithDifferentColumns() throws IOException {
    executeSql(
        "CREATE TEMP VIEW days (day DATE) USING csv OPTIONS (path '"
            + writeFile("45306", UTF_8)
            + "')");
    assertFailsWith(ErrorCondition.MALFORMED_RECORD, () -> queryRows("FROM days"))
        .hasMessageContaining("dateFormat");

    Files.writeString(tempDirectory.resolve("1.csv"), "a,b\n1,2\n");
    Files.writeString(tempDirectory.resolve("2.csv"), "B;A\n4;3\n");
    String query = "FROM csv.`" + tempDirectory + "/*.csv` WITH (header = true)";
    assertThat(queryRows(query)).containsExactlyInAnyOrder("1|2", "3|4");
    for (String content : List.of("a,b,c\n5,6,7\n", "a,c\n5,6\n")) {
      Files.writeString(tempDirectory.resolve("3.csv"), content);
      assertFailsWith(ErrorCondition.MALFORMED_RECORD, () -> queryRows(query))
          .hasMessageContaining("header");
    }
  }

  @Test
  void storedViewKeepsItsReaderAndTableShadowsPath() throws IOException {
    String query = "SELECT _c0 FROM csv.`" + writeFile("\"a \"\"b\"\" c\"\n", UTF_8) + "`";
    executeSql("CREATE VIEW new AS " + query, "CREATE TEMP VIEW temp AS " + query);
    assertThat(queryRows("FROM temp")).containsExactly("a \"b\" c");
    spark.conf().unset(SluiceConf.FILE_READERS_ENABLED.key());
    executeSql("CREATE VIEW old AS " + query);
    String sparkValue = queryRows(query).getFirst();
    assertThat(sparkValue).contains("\"\"b\"\"");
    assertThat(queryRows("FROM new")).containsExactly("a \"b\" c");

    enableReaders();
    assertThat(queryRows("FROM old UNION ALL FROM new")).containsExactly(sparkValue, "a \"b\" c");
    executeSql("CREATE SCHEMA csv", "CREATE VIEW csv.t AS SELECT 1 AS n");
    assertThat(queryRows("FROM csv.t")).containsExactly("1");
  }

  @Test
  void readsWhatStatementsWrite() {
    Path directory = tempDirectory.resolve("out");
    executeSql(
        "INSERT OVERWRITE DIRECTORY '"
            + directory
            + "' USING csv SELECT ' a\"\\\\\\n', '', string(NULL)",
        "CREATE TABLE spark_catalog.default.csv_file USING csv LOCATION '" + directory + "'");
    try {
      assertThat(queryRows("FROM spark_catalog.default.csv_file"))
          .containsExactly(" a\"\\\n||null");
    } finally {
      executeSql("DROP TABLE spark_catalog.default.csv_file");
    }
  }

  private List<String> readFile(String format, String content, String options) throws IOException {
    executeSql(
        "CREATE OR REPLACE TEMP VIEW f (%s) USING %s OPTIONS (path '%s'%s)"
            .formatted(SCHEMA, format, writeFile(content, UTF_8), options));
    return queryRows("SELECT * FROM f");
  }

  private Path writeFile(String content, Charset charset) throws IOException {
    return Files.writeString(tempDirectory.resolve("DATA.TXT"), content, charset);
  }
}
