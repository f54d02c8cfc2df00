/** The {@code sys} procedures: their parameters, targets and result schemas. */
package dev.sluice.procedure;
