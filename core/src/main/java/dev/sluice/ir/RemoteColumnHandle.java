package dev.sluice.ir;

/**
 * A column at a source, with the type that Spark reads it as.
 *
 * @param maxLength the maximum length of a string in characters, or of a binary value in bytes
 * @param foreign whether the source may itself read the column from another server
 */
public record RemoteColumnHandle(
    String name,
    ScalarType type,
    boolean nullable,
    int maxLength,
    Storage storage,
    String comment,
    boolean foreign) {
  public static final int UNLIMITED = Integer.MAX_VALUE;

  public RemoteColumnHandle(
      String name,
      ScalarType type,
      boolean nullable,
      int maxLength,
      Storage storage,
      String comment) {
    this(name, type, nullable, maxLength, storage, comment, false);
  }

  /**
   * Describes how the stored value differs from Spark's, such as by collation. Only the column's
   * dialect interprets it.
   */
  public interface Storage {
    /** Returns whether the value is text whose plain index has Spark's order, with NULLs last. */
    default boolean hasBytewiseIndexOrder() {
      return false;
    }
  }

  public RemoteColumnHandle withType(ScalarType newType, Storage newStorage) {
    return new RemoteColumnHandle(
        name,
        newType,
        nullable,
        type.equals(newType) ? maxLength : UNLIMITED,
        newStorage,
        comment,
        foreign);
  }

  /** Returns whether SQL that was generated for this column is still exact for {@code current}. */
  public boolean isCompatibleWith(RemoteColumnHandle current) {
    return type.equals(current.type)
        && storage.equals(current.storage)
        && (nullable || !current.nullable)
        && current.maxLength <= maxLength;
  }
}
