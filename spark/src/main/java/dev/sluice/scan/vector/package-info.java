/** The column vectors that readers fill, and their conversion to rows. */
package dev.sluice.scan.vector;
