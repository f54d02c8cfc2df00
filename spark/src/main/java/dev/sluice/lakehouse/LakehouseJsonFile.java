package dev.sluice.lakehouse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.sluice.common.io.VersionedJson;
import dev.sluice.interop.SneakyThrows;
import java.util.Optional;
import java.util.UUID;
import org.apache.hadoop.fs.Path;

/** A record that is stored in a file as JSON, with a format version. */
public final class LakehouseJsonFile<T> {
  private static final int VERSION = 1;
  private static final JsonMapper JSON = new JsonMapper();

  private final LakehouseFileIO fileIo;
  private final Path path;
  private final Class<T> type;

  LakehouseJsonFile(LakehouseFileIO fileIo, Path path, Class<T> type) {
    this.fileIo = fileIo;
    this.path = path;
    this.type = type;
  }

  public static JsonNode parseTree(String json) {
    return SneakyThrows.call(() -> JSON.readTree(json));
  }

  Optional<T> read() {
    return fileIo
        .readFile(path)
        .map(content -> VersionedJson.parseRecord(content, path.toString(), VERSION, type));
  }

  void write(T value) {
    fileIo.writeFile(path, serializeValue(value));
  }

  /** Returns false, and writes nothing, if the file exists. */
  boolean create(T value) {
    return fileIo.createFile(path, serializeValue(value));
  }

  /**
   * An ETag can be a hash of the content. The field {@code writeId}, which readers ignore, keeps a
   * delayed conditional delete of an earlier file from matching this one.
   */
  private byte[] serializeValue(T value) {
    return VersionedJson.serialize(
        fileIo.renamesAtomically()
            ? value
            : JSON.<ObjectNode>valueToTree(value).put("writeId", UUID.randomUUID().toString()),
        VERSION);
  }
}
