package dev.sluice.differential;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Templates for functions that only some sources compute, in the syntax of {@link
 * ExpressionGenerator}.
 *
 * @param failingTemplates the templates that can raise errors in ANSI mode
 */
record ExtraTemplates(
    Map<ValueKind, List<String>> templates, Map<ValueKind, List<String>> failingTemplates) {

  static final ExtraTemplates NONE = new ExtraTemplates(Map.of(), Map.of());

  /** Functions for every source. $z is a time zone, $r a regular expression and $j a JSON path. */
  static final ExtraTemplates FUNCTIONS =
      new ExtraTemplates(
          Map.of(
              ValueKind.SMALL_INTEGER,
              splitTemplates(
                  """
                  size($A); size(split($S, ',')); hour(CAST($T AS TIMESTAMP)); dayofweek($T); weekofyear($T); quarter($T); \
                  hour(convert_timezone($z, $z, $T)); length(lower($S)); length(regexp_replace($S, $r, ''))\
                  """),
              ValueKind.NUMBER,
              splitTemplates(
                  """
                  year($T); unix_timestamp($T); unix_timestamp($D); datediff($T, $D); CAST(CAST($T AS TIMESTAMP) AS BIGINT); \
                  timestampdiff(HOUR, $T, $T); timestampdiff(DAY, $T, $t); timestampdiff(SECOND, $D, $T); timestampdiff(MONTH, $D, $D); \
                  timestampdiff(YEAR, $T, $T); CAST($T - $T AS BIGINT); try_cast($G AS INT); try_cast($G AS BIGINT); try_cast($S AS SMALLINT); \
                  try_cast($G AS DECIMAL(8,1)); try_cast(get_json_object($J, '$.n') AS INT); try_cast(parse_json($J):n AS DECIMAL(12,2)); \
                  try_variant_get(parse_json($J), $j, 'bigint')\
                  """),
              ValueKind.DOUBLE,
              splitTemplates(
                  """
                  ($X * 1.19D); ($X * $X); ($X + $X); ($X - $X); ($X / 10); try_divide($X, $X); ($X * $K); sqrt($X); pow($X, 2); sign($X); \
                  nanvl($X, $X); CAST($X AS FLOAT); try_cast($G AS DOUBLE); try_cast(parse_json($J):n AS DOUBLE)\
                  """),
              ValueKind.STRING,
              splitTemplates(
                  """
                  lower($S); upper($S); concat_ws('-', $S, $S); concat_ws($S, $S, $s); lpad($S, 3, '0'); rpad($S, 2, 'é'); translate($S, 'ab', 'B'); \
                  split_part($S, ',', 2); split_part($S, 'a', -1); get(split($S, 'b'), 1); substring_index($S, 'a', 1); substring($S, $K, $K); \
                  substring($S, instr($S, 'a') + 1); regexp_extract($S, $r, 0); regexp_extract($S, '(.)(b*)$', 2); regexp_replace($S, $r, '<$0>'); \
                  date_format($D, 'yyyy-MM'); date_format($T, 'yyyy-MM-dd HH:mm'); date_format($T, 'EEE d MMM yy'); CAST($T AS STRING); \
                  CAST($D AS STRING); get_json_object($J, $j); get_json_object($J, '$.a'); variant_get(parse_json($J), $j, 'string'); \
                  parse_json($J):a.b::string; get($A, 1); try_element_at($A, -1)\
                  """),
              ValueKind.BOOLEAN,
              splitTemplates(
                  """
                  ($S RLIKE $r); ($S NOT RLIKE $r); (lower($S) = lower($S)); (lower($S) IN ($s, $s)); array_contains($A, $s); array_contains($A, $S); \
                  (get_json_object($J, $j) = $s); (parse_json($J):a::string IN ($s, $s)); (year($T) = 2024); (year($D) >= 2024); (to_date($T) = $d); \
                  (date_format($T, 'yyyy-MM') = '2024-10'); (date_trunc('DAY', $T) <= $t); ($T > $T + INTERVAL 7 DAYS); ($T - $T < INTERVAL 1 DAY); \
                  ($X * 1.19 > 100); ($X - $X <= 1); isnan($X); ($D < $T); try_cast($G AS BOOLEAN)\
                  """),
              ValueKind.DATE,
              splitTemplates(
                  "to_date($T); to_date(date_trunc('WEEK', $T)); trunc($T, 'MM'); last_day($T); ($D + INTERVAL 1 YEAR); to_date(from_utc_timestamp($T, $z))"),
              ValueKind.TIMESTAMP,
              splitTemplates(
                  """
                  date_trunc('YEAR', $T); date_trunc('QUARTER', $T); date_trunc('MONTH', $D); date_trunc('DAY', $T); date_trunc('HOUR', $T); \
                  date_trunc('MINUTE', $T); CAST($D AS TIMESTAMP); CAST($T AS TIMESTAMP_NTZ); ($T + INTERVAL 7 DAYS); ($T - INTERVAL 25 HOURS); \
                  ($T + INTERVAL 1 MONTH); timestampadd(MINUTE, $K, $T); timestampadd(DAY, $k, $T); from_utc_timestamp($T, $z); \
                  to_utc_timestamp($T, $z); convert_timezone($z, $z, $T)\
                  """)),
          Map.of(
              ValueKind.NUMBER,
              splitTemplates(
                  """
                  CAST($G AS INT); CAST($G AS BIGINT); CAST($G AS DECIMAL(12,3)); floor($X / 10); ceil($X); CAST($X AS BIGINT); \
                  CAST(get_json_object($J, '$.n') AS BIGINT); parse_json($J):n::int; length($A[0]); length(split($S, 'a')[1]); if($G = 42, 1, 0)\
                  """),
              ValueKind.DOUBLE,
              splitTemplates("($X / $X); CAST($G AS DOUBLE)")));

  /** The constants of the placeholders that have no {@link ValueKind}. */
  static final Map<Character, List<String>> FUNCTION_CONSTANTS =
      Map.of(
          'z',
              splitTemplates(
                  "'UTC'; 'Europe/Berlin'; 'America/New_York'; 'Asia/Kolkata'; '-03:00'"),
          'j', splitTemplates("'$.a'; '$.a'; '$.n'; '$.a.b'; '$.a[0]'; '$.a[1].b'; '$[1]'"),
          'r',
              splitTemplates(
                  """
                  '^a'; 'b$'; '^a.*b$'; '(?i)[a-k]+'; r'\\s'; r'\\d+'; r'\\W'; '[^a-z]{2}'; 'a.?'; '^(?:a|é)'; 'a+?'; r'[\\\\%_]'\
                  """));

  static final ExtraTemplates NATIVE =
      new ExtraTemplates(
          Map.of(
              ValueKind.SMALL_INTEGER,
              splitTemplates(
                  "(shiftright($K, $k) % 7); (shiftleft($K, $K) % 7); (ascii($S) % 7); ($K & $K); ($K | $K); ($K ^ $K); bit_length($S); day($T); if($B, $K, $k)"),
              ValueKind.NUMBER,
              splitTemplates(
                  "try_cast($S AS INT); try_cast($X AS DECIMAL(12,3)); try_cast($X AS BIGINT); unix_date($D); unix_micros(CAST($T AS TIMESTAMP)); try_divide($N, CAST($K AS DECIMAL(5,2)))"),
              ValueKind.DOUBLE,
              splitTemplates("CAST($N AS FLOAT); round($X, 2); try_mod($X, $X)"),
              ValueKind.STRING,
              splitTemplates(
                  "substring_index($S, ',', $k); regexp_replace($S, '[a-c]+', '_'); regexp_extract($S, '(.)b', 1); lpad($S, 3, $s); rpad($S, $k, 'ab'); repeat($S, $k); replace($S, $S, $S); md5($S)"),
              ValueKind.BOOLEAN,
              splitTemplates(
                  "($S RLIKE 'a.?$'); ($N BETWEEN $N AND $N); ($N < $X); CAST($N AS BOOLEAN)"),
              ValueKind.DATE,
              splitTemplates(
                  "date_add($D, $K); add_months($D, $K); ($D - INTERVAL 90 DAYS); try_cast($S AS DATE)"),
              ValueKind.TIMESTAMP,
              splitTemplates("($T + INTERVAL 1 HOUR); ($T - INTERVAL 1 MONTH)")),
          Map.of(
              ValueKind.NUMBER,
              splitTemplates(
                  "pmod($N, $N); round($N); bround($N, 1); floor($X); CAST($X AS TINYINT); CAST($N AS DECIMAL(38,20)); CAST($S AS INT)"),
              ValueKind.DOUBLE,
              splitTemplates("($X % $X); ($X * $N)")));

  private static List<String> splitTemplates(String templates) {
    return Stream.of(templates.split("; ")).toList();
  }
}
