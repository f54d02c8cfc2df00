package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ticker;
import dev.sluice.common.error.ErrorCondition;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServerPasswordTest {
  @TempDir private Path home;

  private boolean isAccepted(Map<String, String> environment, String password) {
    return ServerPassword.load(environment, home)
        .matchesCredentials(("sluice:" + password).getBytes(UTF_8));
  }

  @Test
  void generatesOwnerOnlyFileOnce() throws IOException {
    Path file = ServerPassword.load(Map.of(), home).getFile().orElseThrow();
    String password = Files.readString(file).strip();

    assertThat(password).hasSize(48);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(isAccepted(Map.of(), password)).isTrue();
    assertThat(isAccepted(Map.of(), "")).isFalse();
    assertThat(isAccepted(Map.of(ServerPassword.VARIABLE, "other"), password)).isFalse();
  }

  @Test
  void rejectsEmptyOrExposedPassword() throws IOException {
    assertThatThrownBy(() -> isAccepted(Map.of(ServerPassword.VARIABLE, ""), ""))
        .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.INVALID_SECRET);

    Path file =
        Files.writeString(ServerPassword.load(Map.of(), home).getFile().orElseThrow(), "\n");
    assertThatThrownBy(() -> isAccepted(Map.of(), ""))
        .hasMessageContainingAll("SLUICE_INVALID_INPUT_FILE", "empty");

    Files.setPosixFilePermissions(
        Files.writeString(file, "canary"), PosixFilePermissions.fromString("rw-r-----"));
    assertThatThrownBy(() -> isAccepted(Map.of(), "canary"))
        .hasMessageContainingAll("SLUICE_INVALID_INPUT_FILE", "chmod 600")
        .hasMessageNotContaining("canary");
  }

  @Test
  void lockoutAppliesToOneAddressAndExpires() {
    AtomicLong nanos = new AtomicLong();
    LoginThrottle throttle =
        new LoginThrottle(
            new Ticker() {
              @Override
              public long read() {
                return nanos.get();
              }
            });
    InetAddress address = InetAddress.ofLiteral("127.0.0.1");
    for (int i = 0; i < LoginThrottle.MAX_FAILURE_COUNT; i++) {
      assertThatThrownBy(() -> throttle.checkLogin(address, false))
          .hasFieldOrPropertyWithValue("errorCondition", ErrorCondition.LOGIN_FAILED);
    }

    assertThatThrownBy(() -> throttle.checkLogin(address, true)).hasMessageContaining("Retry");
    throttle.checkLogin(InetAddress.ofLiteral("127.0.0.2"), true);
    nanos.set(LoginThrottle.LOCKOUT.toNanos());
    throttle.checkLogin(address, true);
  }
}
