package dev.sluice.differential;

/** The categories of values within which the generator substitutes one expression for another. */
enum ValueKind {
  SMALL_INTEGER,
  NUMBER,
  DOUBLE,
  STRING,
  BOOLEAN,
  DATE,
  TIMESTAMP,
  BINARY,
  // The following kinds are only arguments of functions.
  NUMERIC_TEXT,
  JSON,
  STRING_ARRAY
}
