package dev.sluice.cli.server;

import dev.sluice.common.error.ErrorCondition;
import dev.sluice.common.error.SluiceException;
import dev.sluice.common.redact.CredentialScrubber;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.apache.spark.sql.SparkSession;

/** The open sessions, by their bearer tokens. */
final class SessionRegistry {
  private final SparkSession rootSession;
  private final ServerConfig config;
  private final CredentialScrubber scrubber;
  private final Executor executor;
  private final Map<String, ClientSession> sessions = new ConcurrentHashMap<>();
  private int nextPoolIndex;

  SessionRegistry(
      SparkSession rootSession,
      ServerConfig config,
      CredentialScrubber scrubber,
      Executor executor) {
    this.rootSession = rootSession;
    this.config = config;
    this.scrubber = scrubber;
    this.executor = executor;
  }

  synchronized ClientSession openSession() {
    if (sessions.size() >= config.maxSessions()) {
      throw new SluiceException(
          ErrorCondition.TOO_MANY_CONNECTIONS,
          "The server is at its limit of %s sessions. Close a connection, or increase --max-sessions."
              .formatted(config.maxSessions()));
    }
    // Spark never removes a scheduler pool, so the names are reused.
    nextPoolIndex = (nextPoolIndex + 1) % config.maxSessions();
    ClientSession session =
        new ClientSession(
            rootSession.newSession(),
            "sluice-server-" + nextPoolIndex,
            new ErrorTranslator(scrubber));
    sessions.put(session.getToken(), session);
    return session;
  }

  ClientSession requireSession(String token) {
    ClientSession session = sessions.get(token);
    if (session == null) {
      throw new SluiceException(
          ErrorCondition.SESSION_ENDED,
          "The session has ended: it was idle for %s seconds, its connection was closed, or the server was restarted. Connect again."
              .formatted(config.idleTimeout().toSeconds()));
    }
    session.recordActivity();
    return session;
  }

  void closeSession(String token) {
    closeSession(token, "The statement was canceled because its session ended.");
  }

  private void closeSession(String token, String reason) {
    ClientSession session = sessions.remove(token);
    if (session != null) {
      session.close(reason);
      // The caller may be a network thread.
      executor.execute(session::uncacheTemporaryViews);
    }
  }

  void closeIdleSessions() {
    sessions.values().stream()
        .filter(session -> session.isIdleFor(config.idleTimeout()))
        .map(ClientSession::getToken)
        .forEach(this::closeSession);
  }

  void closeAllSessions() {
    sessions
        .keySet()
        .forEach(token ->
            closeSession(token, "The statement was canceled because the server is stopping."));
  }

  int getSessionCount() {
    return sessions.size();
  }
}
