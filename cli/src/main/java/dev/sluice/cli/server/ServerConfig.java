package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Optional;

/**
 * The address, the certificate and the limits of a server.
 *
 * @param idleTimeout ends a session that has no request, and a result that its client does not read
 */
public record ServerConfig(
    InetSocketAddress address, Optional<TlsIdentity> tls, int maxSessions, Duration idleTimeout) {
  public ServerConfig {
    if (address.isUnresolved()) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "Cannot resolve the host name '%s'.".formatted(address.getHostString()));
    }
    if (tls.isEmpty() && !address.getAddress().isLoopbackAddress()) {
      throw new SluiceException(
          ErrorCondition.INVALID_ARGUMENT,
          "%s is not a loopback address, so the server requires TLS. Specify --tls-cert and --tls-key."
              .formatted(address.getHostString()));
    }
  }
}
