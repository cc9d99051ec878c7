/**
 * YAML as dbt reads it, with the line of every key kept for errors. Start with {@link
 * dev.accrue.compiler.yaml.Mapping}.
 */
@NullMarked
package dev.accrue.compiler.yaml;

import org.jspecify.annotations.NullMarked;
