package dev.sluice.cli.output;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.io.FilenameUtils;

/**
 * The values of {@code sql --format}: every {@link OutputFormat}, and Parquet, which is not text.
 */
public enum FileFormat {
  TABLE,
  CSV,
  JSON,
  SPREADSHEET,
  PARQUET;

  /**
   * Returns the format that the extension of {@code file} names, in any letter case, or else {@code
   * TABLE}.
   */
  public static FileFormat fromExtension(Path file) {
    return switch (FilenameUtils.getExtension(file.toString()).toLowerCase(Locale.ROOT)) {
      case "csv" -> CSV;
      case "json", "jsonl", "ndjson" -> JSON;
      case "parquet" -> PARQUET;
      default -> TABLE;
    };
  }

  public Optional<OutputFormat> toTextFormat() {
    return this == PARQUET ? Optional.empty() : Optional.of(OutputFormat.valueOf(name()));
  }
}
