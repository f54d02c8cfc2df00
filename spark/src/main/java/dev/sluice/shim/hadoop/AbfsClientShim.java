package dev.sluice.shim.hadoop;

import dev.sluice.shim.ReflectiveAccess;
import java.lang.reflect.Method;
import java.net.URL;
import java.util.List;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.azurebfs.services.AbfsClient;
import org.apache.hadoop.fs.azurebfs.services.AbfsHttpHeader;
import org.apache.hadoop.fs.azurebfs.services.AbfsRestOperation;
import org.apache.hadoop.fs.azurebfs.services.AbfsRestOperationType;
import org.apache.hadoop.fs.azurebfs.services.AbfsUriQueryBuilder;

/** The non-public methods that build a request with the authentication of the ABFS connector. */
public final class AbfsClientShim {
  private final Method appendSasToken =
      ReflectiveAccess.getMethod(
          AbfsClient.class,
          "appendSASTokenToQuery",
          String.class,
          String.class,
          AbfsUriQueryBuilder.class);
  private final Method createRequestUrl =
      ReflectiveAccess.getMethod(AbfsClient.class, "createRequestUrl", String.class, String.class);
  private final Method createOperation =
      ReflectiveAccess.getMethod(
          AbfsClient.class,
          "getAbfsRestOperation",
          AbfsRestOperationType.class,
          String.class,
          URL.class,
          List.class,
          byte[].class,
          int.class,
          int.class,
          String.class);

  /** Returns a query string with the SAS token, or an empty one if {@code client} has no token. */
  public String createQuery(AbfsClient client, Path path, String sasOperation) {
    AbfsUriQueryBuilder query = new AbfsUriQueryBuilder();
    ReflectiveAccess.invoke(appendSasToken, client, path.toUri().getPath(), sasOperation, query);
    return query.toString();
  }

  /** Returns an unsent PUT request for {@code path}. */
  public AbfsRestOperation createPut(
      AbfsClient client,
      AbfsRestOperationType type,
      Path path,
      String query,
      List<AbfsHttpHeader> headers,
      byte[] body) {
    return createRequest(client, type, "PUT", path, query, headers, body);
  }

  /** Returns an unsent DELETE request for {@code path}. */
  public AbfsRestOperation createDelete(
      AbfsClient client,
      AbfsRestOperationType type,
      Path path,
      String query,
      List<AbfsHttpHeader> headers) {
    return createRequest(client, type, "DELETE", path, query, headers, new byte[0]);
  }

  private AbfsRestOperation createRequest(
      AbfsClient client,
      AbfsRestOperationType type,
      String method,
      Path path,
      String query,
      List<AbfsHttpHeader> headers,
      byte[] body) {
    Object url = ReflectiveAccess.invoke(createRequestUrl, client, path.toUri().getPath(), query);
    return (AbfsRestOperation)
        ReflectiveAccess.invoke(
            createOperation, client, type, method, url, headers, body, 0, body.length, "");
  }
}
