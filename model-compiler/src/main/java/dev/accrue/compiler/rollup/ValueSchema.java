package dev.accrue.compiler.rollup;

import dev.accrue.compiler.rollup.StreamedSource.Format;
import dev.accrue.compiler.type.Column;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The schema of a topic's values, and the columns that it gives.
 *
 * @param text what is stored of it, without its documentation: Avro's JSON, Protobuf's descriptors,
 *     or the logical types in a JSON Schema. Empty where an Avro file only lends JSON its columns
 */
public record ValueSchema(Format format, String text, List<Column> columns) {
  /**
   * Where to find a schema: in a file, or else as a subject's latest version.
   *
   * @param format null to take that of the file or subject
   * @param subject without the registry's context
   * @param message which of a Protobuf file's messages; null for the first
   */
  public record Request(
      @Nullable Format format, @Nullable Path file, String subject, @Nullable String message) {}
}
