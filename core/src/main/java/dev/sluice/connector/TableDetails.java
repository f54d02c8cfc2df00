package dev.sluice.connector;

import java.util.List;

/**
 * The properties of a table that queries do not need.
 *
 * @param keyColumns the primary key, or else a unique index on NOT NULL columns; empty if the table
 *     has neither
 */
public record TableDetails(List<String> keyColumns, String comment) {}
