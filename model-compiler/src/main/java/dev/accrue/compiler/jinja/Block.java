package dev.accrue.compiler.jinja;

import com.hubspot.jinjava.Jinjava;
import com.hubspot.jinjava.interpret.JinjavaInterpreter;
import com.hubspot.jinjava.interpret.TemplateError;
import com.hubspot.jinjava.lib.tag.Tag;
import com.hubspot.jinjava.tree.Node;
import com.hubspot.jinjava.tree.TagNode;
import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.Location;
import java.util.ArrayList;
import java.util.List;

/** A piece and, if it is a tag with an end tag, what lies between the two. */
record Block(Piece piece, List<Block> body) {
  static final List<String> WITH_BODY =
      List.of(
          "if",
          "for",
          "macro",
          "call",
          "set",
          "filter",
          "with",
          "test",
          "snapshot",
          "docs",
          "materialization");

  /**
   * Has Jinjava build the tree. It is shown one piece a line with the arguments left out, because
   * it misreads some of those, and so a node's line says which piece it is.
   */
  static List<Block> nest(List<Piece> pieces, String file) {
    if (pieces.stream().noneMatch(piece -> opens(piece) || closes(piece))) {
      return pieces.stream().map(piece -> new Block(piece, List.of())).toList();
    }
    StringBuilder outline = new StringBuilder();
    for (Piece piece : pieces) {
      outline.append(opens(piece) || closes(piece) ? "{% " + piece.text() + " %}\n" : "{{ _ }}\n");
    }
    JinjavaInterpreter parser = Library.JINJAVA.newInterpreter();
    Node root = parser.parse(outline.toString());
    for (TemplateError error : parser.getErrorsCopy()) {
      Piece piece = pieces.get(Math.max(0, Math.min(error.getLineno(), pieces.size()) - 1));
      throw new AccrueException(
          Location.of(file, piece.line()),
          opens(piece)
              ? "this {% " + piece.text() + " %} is never closed with {% end" + piece.text() + " %}"
              : "this {% " + piece.text() + " %} doesn't match the tag that is open");
    }
    return children(root, pieces);
  }

  private static List<Block> children(Node parent, List<Piece> pieces) {
    List<Block> blocks = new ArrayList<>();
    for (Node node : parent.getChildren()) {
      if (!node.getMaster().getImage().isBlank()) {
        blocks.add(new Block(pieces.get(node.getLineNumber() - 1), children(node, pieces)));
      }
    }
    return blocks;
  }

  static boolean opens(Piece piece) {
    if (piece.kind() != Piece.Kind.TAG || !WITH_BODY.contains(piece.text())) {
      return false;
    }
    return !piece.text().equals("set")
        || piece.tokens().stream()
            .map(Piece.Token::text)
            .takeWhile(text -> !text.equals("|"))
            .noneMatch("="::equals);
  }

  private static boolean closes(Piece piece) {
    return piece.kind() == Piece.Kind.TAG
        && piece.text().startsWith("end")
        && WITH_BODY.contains(piece.text().substring(3));
  }

  /** Apart, so that templates without blocks don't pay for starting Jinjava. */
  private static final class Library {
    static final Jinjava JINJAVA = new Jinjava();

    static {
      WITH_BODY.forEach(name -> JINJAVA.registerTag(new Enclosing(name)));
    }
  }

  private record Enclosing(String name) implements Tag {
    @Override
    public String getName() {
      return name;
    }

    @Override
    public String interpret(TagNode node, JinjavaInterpreter interpreter) {
      throw new UnsupportedOperationException("Jinjava only parses");
    }
  }
}
