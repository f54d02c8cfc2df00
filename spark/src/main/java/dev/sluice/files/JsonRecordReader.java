package dev.sluice.files;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.StringWriter;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * Reads the objects of a JSON file as text, one at a time. The file is any sequence of objects and
 * arrays of objects, with any line breaks.
 */
final class JsonRecordReader extends RecordReader<String> {
  private final JsonFactory factory;
  private final JsonParser parser;
  private final UnaryOperator<String> keyMapper;
  private long lineNumber;

  /** {@code keyMapper} renames the keys of each record, but not those of nested objects. */
  JsonRecordReader(TextFiles files, Path file, JsonFactory factory, UnaryOperator<String> keyMapper)
      throws IOException {
    super(file);
    this.factory = factory;
    this.parser = factory.createParser(files.openFile(file));
    this.keyMapper = keyMapper;
  }

  @Override
  @Nullable String readRecord() throws IOException {
    try {
      JsonToken token = parser.nextToken();
      while (token == JsonToken.END_ARRAY
          || (token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot())) {
        token = parser.nextToken();
      }
      lineNumber = parser.currentTokenLocation().getLineNr();
      if (token != null && token != JsonToken.START_OBJECT) {
        throw createError(
            "a record must be a JSON object, not '" + abbreviateText(parser.getText()) + "'.");
      }
      return token == null ? null : copyObject();
    } catch (JsonProcessingException e) {
      lineNumber = parser.currentLocation().getLineNr();
      // Jackson appends the location of an unclosed value, and advice about its own features.
      throw createError(
          "the JSON is invalid. "
              + e.getOriginalMessage()
                  .replaceFirst(
                      "(?s)(?: \\((?:start marker|for \\w+ starting) at|: enable `).*", "")
              + ".");
    }
  }

  @Override
  long getLineNumber() {
    return lineNumber;
  }

  @Override
  public void close() throws IOException {
    parser.close();
  }

  private String copyObject() throws IOException {
    StringWriter text = new StringWriter();
    try (JsonGenerator generator = factory.createGenerator(text)) {
      generator.writeStartObject();
      for (int depth = 1; depth > 0; ) {
        JsonToken token = parser.nextToken();
        if (token.isNumeric()) {
          // A copy of the event would round the number to a double.
          generator.writeNumber(parser.getText());
        } else if (token == JsonToken.FIELD_NAME && depth == 1) {
          generator.writeFieldName(keyMapper.apply(parser.currentName()));
        } else {
          generator.copyCurrentEvent(parser);
          depth += (token.isStructStart() ? 1 : 0) - (token.isStructEnd() ? 1 : 0);
        }
      }
    }
    return text.toString();
  }
}
