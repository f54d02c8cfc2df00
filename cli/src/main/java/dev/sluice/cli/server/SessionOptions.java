package dev.sluice.cli.server;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.apache.arrow.flight.GetSessionOptionsResult;
import org.apache.arrow.flight.NoOpSessionOptionValueVisitor;
import org.apache.arrow.flight.SessionOptionValue;
import org.apache.arrow.flight.SessionOptionValueFactory;
import org.apache.arrow.flight.SetSessionOptionsResult;
import org.apache.spark.sql.SparkSession;

/** The session options of Flight SQL that drivers use: the current catalog and schema. */
final class SessionOptions {
  private static final String CATALOG = "catalog";
  private static final String SCHEMA = "schema";

  private SessionOptions() {}

  static GetSessionOptionsResult getOptions(SparkSession spark) {
    return new GetSessionOptionsResult(
        Map.of(
            CATALOG,
                SessionOptionValueFactory.makeSessionOptionValue(spark.catalog().currentCatalog()),
            SCHEMA,
                SessionOptionValueFactory.makeSessionOptionValue(
                    String.join(".", spark.sessionState().catalogManager().currentNamespace()))));
  }

  /** Throws for an unknown catalog or schema, because drivers do not display an option's error. */
  static SetSessionOptionsResult setOptions(
      SparkSession spark, Map<String, SessionOptionValue> options) {
    Map<String, SetSessionOptionsResult.Error> errors = new HashMap<>();
    // The catalog is sorted before the schema, which it would otherwise reset.
    new TreeMap<>(options)
        .forEach((name, option) -> {
          String value =
              option.acceptVisitor(
                  new NoOpSessionOptionValueVisitor<String>() {
                    @Override
                    public String visit(String text) {
                      return text;
                    }
                  });
          if (!name.equals(CATALOG) && !name.equals(SCHEMA)) {
            errors.put(
                name,
                new SetSessionOptionsResult.Error(SetSessionOptionsResult.ErrorValue.INVALID_NAME));
          } else if (value == null) {
            errors.put(
                name,
                new SetSessionOptionsResult.Error(
                    SetSessionOptionsResult.ErrorValue.INVALID_VALUE));
          } else if (name.equals(SCHEMA)) {
            spark.sql(
                "USE IDENTIFIER(?)",
                new Object[] {CatalogBrowser.quoteName(spark.catalog().currentCatalog(), value)});
          } else if (!value.equals(spark.catalog().currentCatalog())) {
            spark.sql("SET CATALOG ?", new Object[] {value});
          }
        });
    return new SetSessionOptionsResult(errors);
  }
}
