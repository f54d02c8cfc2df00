/**
 * Resolves the arguments {@code source}, {@code target} and {@code tables} of {@code sys.sync} and
 * {@code sys.diff} into pairs of tables.
 */
package dev.sluice.tablepair;
