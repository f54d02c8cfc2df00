package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import io.grpc.Attributes;
import io.grpc.Context;
import io.grpc.Contexts;
import io.grpc.ForwardingServerCall.SimpleForwardingServerCall;
import io.grpc.Grpc;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerTransportFilter;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.net.InetSocketAddress;
import java.util.Base64;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.arrow.flight.impl.FlightServiceGrpc;
import org.jspecify.annotations.Nullable;

/**
 * Finds the session of each call, before its request is parsed. A login with the password opens a
 * session and returns its bearer token. The session ends with the connection of that login.
 */
record Authenticator(ServerPassword password, SessionRegistry sessions, LoginThrottle throttle)
    implements ServerInterceptor {
  private static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  private static final Metadata.Key<String> USER_AGENT_HEADER =
      Metadata.Key.of("user-agent", Metadata.ASCII_STRING_MARSHALLER);
  private static final Pattern CREDENTIALS = Pattern.compile("(?i)(Basic|Bearer) +(\\S+)");
  private static final Attributes.Key<ClientConnection> CONNECTION =
      Attributes.Key.create("sluice-connection");
  private static final Context.Key<ClientSession> SESSION = Context.key("sluice-session");
  private static final Context.Key<String> USER_AGENT = Context.keyWithDefault("user-agent", "");

  /** gRPC reports a stream as ready while it buffers fewer bytes than this. */
  private static final int SEND_BUFFER_BYTES = 2 << 20;

  private static final class ClientConnection {
    private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

    /** The session of a client that sends the password with each call, without a handshake. */
    private @Nullable String implicitToken;
  }

  /** Returns the session of the call that the current thread serves. */
  static ClientSession getCurrentSession() {
    return SESSION.get();
  }

  static String getCurrentUserAgent() {
    return USER_AGENT.get();
  }

  ServerTransportFilter createTransportFilter() {
    return new ServerTransportFilter() {
      @Override
      public Attributes transportReady(Attributes attributes) {
        return attributes.toBuilder().set(CONNECTION, new ClientConnection()).build();
      }

      @Override
      public void transportTerminated(@Nullable Attributes attributes) {
        Optional.ofNullable(attributes)
            .map(values -> values.get(CONNECTION))
            .ifPresent(connection -> connection.closed.complete(true));
      }
    };
  }

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    ClientSession session;
    try {
      session = authenticateCall(call, Objects.requireNonNullElse(headers.get(AUTHORIZATION), ""));
    } catch (SluiceException e) {
      StatusRuntimeException error = ErrorTranslator.translateError(e);
      call.close(error.getStatus(), error.getTrailers());
      return new ServerCall.Listener<>() {};
    }
    call.setOnReadyThreshold(SEND_BUFFER_BYTES);
    return Contexts.interceptCall(
        Context.current().withValues(SESSION, session, USER_AGENT, headers.get(USER_AGENT_HEADER)),
        isHandshake(call) ? returnToken(call, session.getToken()) : call,
        headers,
        next);
  }

  private ClientSession authenticateCall(ServerCall<?, ?> call, String authorization) {
    Matcher credentials = CREDENTIALS.matcher(authorization);
    if (!credentials.matches()) {
      throw new SluiceException(
          ErrorCondition.LOGIN_FAILED,
          "The server requires the user name '%s' and its password."
              .formatted(ServerPassword.USER));
    }
    if (credentials.group(1).equalsIgnoreCase("Bearer")) {
      return sessions.requireSession(credentials.group(2));
    }
    InetSocketAddress client =
        (InetSocketAddress)
            Objects.requireNonNull(call.getAttributes().get(Grpc.TRANSPORT_ATTR_REMOTE_ADDR));
    throttle.checkLogin(
        client.getAddress(), password.matchesCredentials(decodeBase64(credentials.group(2))));
    ClientConnection connection = Objects.requireNonNull(call.getAttributes().get(CONNECTION));
    return isHandshake(call) ? openSession(connection) : getImplicitSession(connection);
  }

  private ClientSession openSession(ClientConnection connection) {
    ClientSession session = sessions.openSession();
    String token = session.getToken();
    var _ = connection.closed.thenRun(() -> sessions.closeSession(token));
    return session;
  }

  /**
   * One call fails after the session has ended, so that the client knows that its state is lost.
   */
  private ClientSession getImplicitSession(ClientConnection connection) {
    synchronized (connection) {
      String token = connection.implicitToken;
      connection.implicitToken = null;
      ClientSession session =
          token == null ? openSession(connection) : sessions.requireSession(token);
      connection.implicitToken = session.getToken();
      return session;
    }
  }

  private static boolean isHandshake(ServerCall<?, ?> call) {
    return call.getMethodDescriptor()
        .getFullMethodName()
        .equals(FlightServiceGrpc.getHandshakeMethod().getFullMethodName());
  }

  private static byte[] decodeBase64(String text) {
    try {
      return Base64.getDecoder().decode(text);
    } catch (IllegalArgumentException e) {
      return new byte[0];
    }
  }

  /** A handshake has no response message, so gRPC would send no headers. */
  private static <Q, R> ServerCall<Q, R> returnToken(ServerCall<Q, R> call, String token) {
    return new SimpleForwardingServerCall<>(call) {
      @Override
      public void close(Status status, Metadata trailers) {
        Metadata headers = new Metadata();
        headers.put(AUTHORIZATION, "Bearer " + token);
        sendHeaders(headers);
        super.close(status, trailers);
      }
    };
  }
}
