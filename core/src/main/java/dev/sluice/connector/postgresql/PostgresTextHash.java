package dev.sluice.connector.postgresql;

import dev.sluice.connector.ChecksumSupport;

/**
 * Computes {@code hashtext} of a little-endian server, which is a variant of Bob Jenkins' lookup3.
 * Hash partitions depend on that function, so it does not change between versions.
 */
enum PostgresTextHash implements ChecksumSupport.TextHash {
  INSTANCE;

  private static final int INITIAL_STATE = 0x9e3779b9 + 3923095;
  private static final int BLOCK_BYTES = 12;

  @Override
  public long hashText(byte[] text) {
    int a = INITIAL_STATE + text.length;
    int b = a;
    int c = a;
    int offset = 0;
    for (; text.length - offset >= BLOCK_BYTES; offset += BLOCK_BYTES) {
      a += readWord(text, offset);
      b += readWord(text, offset + 4);
      c += readWord(text, offset + 8);
      a = (a - c) ^ Integer.rotateLeft(c, 4);
      c += b;
      b = (b - a) ^ Integer.rotateLeft(a, 6);
      a += c;
      c = (c - b) ^ Integer.rotateLeft(b, 8);
      b += a;
      a = (a - c) ^ Integer.rotateLeft(c, 16);
      c += b;
      b = (b - a) ^ Integer.rotateLeft(a, 19);
      a += c;
      c = (c - b) ^ Integer.rotateLeft(b, 4);
      b += a;
    }
    a += readWord(text, offset);
    b += readWord(text, offset + 4);
    c += readWord(text, offset + 8) << Byte.SIZE;
    c = (c ^ b) - Integer.rotateLeft(b, 14);
    a = (a ^ c) - Integer.rotateLeft(c, 11);
    b = (b ^ a) - Integer.rotateLeft(a, 25);
    c = (c ^ b) - Integer.rotateLeft(b, 16);
    a = (a ^ c) - Integer.rotateLeft(c, 4);
    b = (b ^ a) - Integer.rotateLeft(a, 14);
    c = (c ^ b) - Integer.rotateLeft(b, 24);
    return c;
  }

  /** Bytes beyond the end of {@code text} count as zero. */
  private static int readWord(byte[] text, int offset) {
    int word = 0;
    for (int i = Math.min(text.length, offset + Integer.BYTES) - 1; i >= offset; i--) {
      word = word << Byte.SIZE | Byte.toUnsignedInt(text[i]);
    }
    return word;
  }
}
