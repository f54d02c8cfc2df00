package dev.sluice.ir;

/**
 * A data error that pushed SQL raises on purpose. The source's message then contains its marker.
 */
public enum PushedError {
  INVALID_CAST_INPUT,
  CAST_OVERFLOW,
  INVALID_ARRAY_INDEX,
  JSON_LIMIT_EXCEEDED;

  public String getMarker() {
    return "SLUICE_" + name();
  }
}
