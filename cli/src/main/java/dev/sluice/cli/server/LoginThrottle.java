package dev.sluice.cli.server;

import com.google.common.base.Ticker;
import com.google.common.cache.CacheBuilder;
import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Map;

/** Limits the failed logins of each client address. */
final class LoginThrottle {
  static final int MAX_FAILURE_COUNT = 10;
  static final Duration LOCKOUT = Duration.ofMinutes(1);
  private static final int MAX_ADDRESS_COUNT = 100_000;

  private final Map<InetAddress, Integer> failureCounts;

  LoginThrottle(Ticker ticker) {
    failureCounts =
        CacheBuilder.newBuilder()
            .ticker(ticker)
            .expireAfterWrite(LOCKOUT)
            .maximumSize(MAX_ADDRESS_COUNT)
            .<InetAddress, Integer>build()
            .asMap();
  }

  /**
   * Throws unless {@code isValid}. During a lockout it throws in either case, so that the response
   * reveals nothing about the password.
   */
  synchronized void checkLogin(InetAddress address, boolean isValid) {
    int failureCount = failureCounts.getOrDefault(address, 0);
    if (failureCount >= MAX_FAILURE_COUNT) {
      throw new SluiceException(
          ErrorCondition.LOGIN_FAILED,
          "%s logins from %s have failed. Retry in %s seconds."
              .formatted(failureCount, address.getHostAddress(), LOCKOUT.toSeconds()));
    }
    if (!isValid) {
      failureCounts.put(address, failureCount + 1);
      throw new SluiceException(
          ErrorCondition.LOGIN_FAILED,
          "The user name or the password is wrong. The server prints both the user name and the password's location when it starts.");
    }
  }
}
