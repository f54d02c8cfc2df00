package dev.sluice.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.sluice.cli.session.InputFileException;
import dev.sluice.cli.session.InputFileReader;
import io.grpc.netty.GrpcSslContexts;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** A certificate chain and its private key, which are validated before any client connects. */
public final class TlsIdentity {
  private static final Pattern PKCS8_KEY =
      Pattern.compile("-----BEGIN PRIVATE KEY-----([^-]++)-----END PRIVATE KEY-----");
  private static final Set<Integer> DNS_AND_IP_NAME_TYPES = Set.of(2, 7);

  private final Path certificateFile;
  private final List<X509Certificate> chain;
  private final PrivateKey key;

  public TlsIdentity(Path certificateFile, Path keyFile) {
    this.certificateFile = certificateFile.toAbsolutePath().normalize();
    this.chain = readChain(certificateFile);
    this.key = readKey(keyFile, chain.getFirst());
  }

  private static List<X509Certificate> readChain(Path file) {
    // The file may also contain the key, which CertificateFactory rejects.
    String text = PKCS8_KEY.matcher(InputFileReader.readText(file)).replaceAll("");
    List<X509Certificate> chain;
    try {
      chain =
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(text.strip().getBytes(UTF_8)))
              .stream()
              .map(X509Certificate.class::cast)
              .toList();
    } catch (CertificateException e) {
      chain = List.of();
    }
    if (chain.isEmpty()) {
      throw new InputFileException(
          file.toString(), "it is not an X.509 certificate in PEM format.");
    }
    Instant start = chain.getFirst().getNotBefore().toInstant();
    Instant end = chain.getFirst().getNotAfter().toInstant();
    if (Instant.now().isBefore(start) || Instant.now().isAfter(end)) {
      throw new InputFileException(
          file.toString(), "the certificate is valid only from %s to %s.".formatted(start, end));
    }
    return chain;
  }

  private static PrivateKey readKey(Path file, X509Certificate certificate) {
    Matcher pem = PKCS8_KEY.matcher(InputFileReader.readText(file));
    if (!pem.find()) {
      throw new InputFileException(
          file.toString(),
          "it is not an unencrypted PKCS #8 key in PEM format. Convert a key with: openssl pkcs8 -topk8 -nocrypt -in FILE");
    }
    return decodeMatchingKey(pem.group(1), certificate)
        .orElseThrow(() ->
            new InputFileException(
                file.toString(), "it is not the private key of the certificate."));
  }

  /** Netty accepts any key, and a mismatch would fail each handshake without a message. */
  private static Optional<PrivateKey> decodeMatchingKey(
      String base64, X509Certificate certificate) {
    String algorithm = certificate.getPublicKey().getAlgorithm();
    try {
      PrivateKey key =
          KeyFactory.getInstance(algorithm)
              .generatePrivate(new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(base64)));
      Signature signer =
          Signature.getInstance(
              switch (algorithm) {
                case "RSA" -> "SHA256withRSA";
                case "EC" -> "SHA256withECDSA";
                default -> algorithm;
              });
      signer.initSign(key);
      byte[] signature = signer.sign();
      signer.initVerify(certificate.getPublicKey());
      return signer.verify(signature) ? Optional.of(key) : Optional.empty();
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Uses the JDK's TLS: the BoringSSL library on Spark's class path fails to create a context. */
  SslContext createSslContext() throws SSLException {
    return GrpcSslContexts.configure(SslContextBuilder.forServer(key, chain), SslProvider.JDK)
        .build();
  }

  Path getCertificateFile() {
    return certificateFile;
  }

  /**
   * Returns the names and addresses, except wildcards, for which clients accept the certificate.
   */
  List<String> listHostNames() {
    try {
      return Stream.ofNullable(chain.getFirst().getSubjectAlternativeNames())
          .flatMap(Collection::stream)
          .filter(name ->
              name.getFirst() instanceof Integer type && DNS_AND_IP_NAME_TYPES.contains(type))
          .map(name -> name.getLast().toString())
          .filter(name -> !name.contains("*"))
          .toList();
    } catch (CertificateParsingException e) {
      return List.of();
    }
  }
}
