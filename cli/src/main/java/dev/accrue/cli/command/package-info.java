/**
 * The commands, one a file. They print, and find files and variables, only through their {@link
 * dev.accrue.cli.command.Context}, because they may be running for another process.
 */
@NullMarked
package dev.accrue.cli.command;

import org.jspecify.annotations.NullMarked;
