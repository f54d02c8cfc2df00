package dev.sluice.cli.server;

import dev.sluice.servers.DatabaseServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.FutureTask;

/**
 * A JDBC connection through a proxy, whose sockets can be reset as if the client's process had been
 * killed.
 */
final class KillableClient implements AutoCloseable {
  final Connection connection;
  private final Socket clientSocket;
  private final Socket serverSocket;

  KillableClient(int serverPort) throws Exception {
    serverSocket = new Socket(InetAddress.getLoopbackAddress(), serverPort);
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      FutureTask<Connection> login =
          new FutureTask<>(() ->
              DriverManager.getConnection(
                  "jdbc:arrow-flight-sql://%s:%s/?useEncryption=false"
                      .formatted(DatabaseServer.HOST, listener.getLocalPort()),
                  ServerPassword.USER,
                  ServerFixture.PASSWORD));
      Thread.ofPlatform().start(login);
      clientSocket = listener.accept();
      forwardBytes(clientSocket, serverSocket);
      forwardBytes(serverSocket, clientSocket);
      connection = login.get();
    }
  }

  private static void forwardBytes(Socket source, Socket target) throws IOException {
    target.setTcpNoDelay(true);
    target.setSoLinger(true, 0);
    Thread.ofVirtual()
        .start(() -> {
          try (source;
              target) {
            source.getInputStream().transferTo(target.getOutputStream());
          } catch (IOException e) {
            // The client was killed.
          }
        });
  }

  void kill() throws IOException {
    serverSocket.close();
    clientSocket.close();
  }

  @Override
  public void close() throws IOException {
    kill();
    try {
      connection.close();
    } catch (SQLException | RuntimeException e) {
      // The driver cannot close its statements on the server.
    }
  }
}
