/**
 * An Arrow Flight SQL server with one Spark session for each client. It uses the extension only
 * through SQL and Spark's catalog interfaces.
 */
package dev.sluice.cli.server;
