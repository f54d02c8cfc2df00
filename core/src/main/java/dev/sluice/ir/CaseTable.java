package dev.sluice.ir;

import java.util.BitSet;
import java.util.Map;

/** Spark's full Unicode mapping to lower or upper case. Instances are compared by identity. */
public final class CaseTable {
  private final Map<String, String> replacements;
  private final BitSet casedLetters;
  private final BitSet caseIgnorables;

  /**
   * Creates a table. The two sets of code points determine whether a capital sigma ends a word.
   *
   * @param replacements the characters that change, in order of their code points
   * @param casedLetters Unicode's property Cased, without {@code caseIgnorables}
   * @param caseIgnorables Unicode's property Case_Ignorable
   */
  public CaseTable(Map<String, String> replacements, BitSet casedLetters, BitSet caseIgnorables) {
    this.replacements = replacements;
    this.casedLetters = casedLetters;
    this.caseIgnorables = caseIgnorables;
  }

  public Map<String, String> getReplacements() {
    return replacements;
  }

  public BitSet getCasedLetters() {
    return casedLetters;
  }

  public BitSet getCaseIgnorables() {
    return caseIgnorables;
  }

  @Override
  public String toString() {
    return "Unicode";
  }
}
