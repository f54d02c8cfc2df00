package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cli.session.InputFileException;
import dev.sluice.cli.session.InputFileReader;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.io.AtomicFile;
import dev.sluice.common.io.FilePermissionUtils;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.codec.digest.DigestUtils;

/** The one password of the server. It keeps a digest, and never the text. */
public final class ServerPassword {
  public static final String USER = "sluice";
  public static final String VARIABLE = "SLUICE_SERVER_PASSWORD";
  private static final String FILE_NAME = "server-password";
  private static final int SECRET_BYTE_COUNT = 24;
  private static final SecureRandom RANDOM = new SecureRandom();

  private final byte[] credentialsDigest;
  private final Optional<Path> file;

  private ServerPassword(String password, Optional<Path> file) {
    this.credentialsDigest = computeDigest((USER + ":" + password).getBytes(UTF_8));
    this.file = file;
  }

  /**
   * Uses {@link #VARIABLE} in {@code environment}, or else a file in {@code home}, which it creates
   * if needed.
   */
  public static ServerPassword load(Map<String, String> environment, Path home) {
    String password = environment.get(VARIABLE);
    if (password == null) {
      Path file = home.resolve(FILE_NAME);
      return new ServerPassword(readOrCreateFile(new AtomicFile(file)), Optional.of(file));
    }
    if (password.isBlank()) {
      throw new SluiceException(
          ErrorCondition.INVALID_SECRET,
          VARIABLE + " is empty. Set it to a password, or unset it to use a generated one.");
    }
    return new ServerPassword(password, Optional.empty());
  }

  private static String readOrCreateFile(AtomicFile file) {
    try {
      if (!Files.exists(file.path())) {
        file.runLocked(() -> {
          if (!Files.exists(file.path())) {
            file.replace((generateSecret() + "\n").getBytes(UTF_8));
          }
        });
      }
      if (!FilePermissionUtils.isOwnerOnly(file.path())) {
        throw new InputFileException(
            file.path().toString(),
            "other users have access to this password. Run chmod 600 on the file, or delete it to generate a new password.");
      }
    } catch (IOException e) {
      throw file.createIoError("create or read", e);
    }
    String password = InputFileReader.readText(file.path()).replaceFirst("^\uFEFF", "").strip();
    if (password.isEmpty()) {
      throw new InputFileException(
          file.path().toString(), "it is empty. Delete it to generate a new password.");
    }
    return password;
  }

  static String generateSecret() {
    byte[] bytes = new byte[SECRET_BYTE_COUNT];
    RANDOM.nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }

  /** Returns the file that contains the password, or empty if the environment does. */
  Optional<Path> getFile() {
    return file;
  }

  /** Checks {@code user:password} in constant time. Comparing digests also conceals the length. */
  boolean matchesCredentials(byte[] credentials) {
    return MessageDigest.isEqual(credentialsDigest, computeDigest(credentials));
  }

  private static byte[] computeDigest(byte[] bytes) {
    return DigestUtils.sha256(bytes);
  }
}
