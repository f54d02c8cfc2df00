package dev.sluice.delta.sync.model;

import dev.sluice.servers.DatabaseServer;
import dev.sluice.servers.ProcessCommand;
import dev.sluice.testing.Database;
import dev.sluice.testing.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A dump of a whole database by its vendor's programs. The test servers' distributions lack them,
 * so {@code -Dsluice.dumpPrograms} names their directory.
 */
record DatabaseDump(TestDatabase database, Path file) implements AutoCloseable {
  private static final @Nullable String PROGRAM_DIRECTORY =
      System.getProperty("sluice.dumpPrograms");

  static boolean isSupported(Database type) {
    return PROGRAM_DIRECTORY != null
        && type != Database.MYSQL
        && Files.exists(Path.of(PROGRAM_DIRECTORY, getDumpProgram(type)));
  }

  private static String getDumpProgram(Database type) {
    return type == Database.POSTGRESQL ? "pg_dump" : "mariadb-dump";
  }

  static DatabaseDump create(TestDatabase database) throws IOException {
    DatabaseDump dump = new DatabaseDump(database, Files.createTempFile("sluice-", ".dump"));
    String program = getDumpProgram(database.type());
    if (database.type() == Database.POSTGRESQL) {
      dump.runProgram(program, "--format=custom", "--no-sync", "--file=" + dump.file);
    } else {
      dump.runProgram(program, "--hex-blob", "--result-file=" + dump.file);
    }
    return dump;
  }

  /** Replaces every table, and on PostgreSQL every type. */
  void restoreDatabase() throws IOException {
    if (database.type() == Database.POSTGRESQL) {
      database.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public");
      runProgram("pg_restore", "--exit-on-error", file.toString());
    } else {
      runProgram("mariadb", "--abort-source-on-error", "--execute=source " + file);
    }
  }

  private void runProgram(String name, String... arguments) throws IOException {
    DatabaseServer server = database.server();
    boolean isPostgres = database.type() == Database.POSTGRESQL;
    ProcessCommand program = ProcessCommand.of(Path.of(PROGRAM_DIRECTORY, name));
    (isPostgres
            ? program.with("--username=" + server.getUser(), "--dbname=" + database.name())
            : program.with("--no-defaults", "--user=" + server.getUser(), database.name()))
        .with("--host=" + DatabaseServer.HOST, "--port=" + server.getPort())
        .with((Object[]) arguments)
        .withVariables(Map.of(isPostgres ? "PGPASSWORD" : "MYSQL_PWD", server.getPassword()))
        .run();
  }

  @Override
  public void close() throws IOException {
    Files.delete(file);
  }
}
