package dev.sluice.cli.session;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;

/**
 * A script, a properties file or a credential file is unreadable or invalid. The message never
 * quotes the file's content.
 */
public final class InputFileException extends SluiceException {
  private static final long serialVersionUID = 1;

  public InputFileException(String source, String reason) {
    super(ErrorCondition.INVALID_INPUT_FILE, "Cannot read " + source + ": " + reason);
  }
}
