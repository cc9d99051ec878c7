package dev.accrue.compiler.jinja;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.diagnostic.ErrorCode;
import dev.accrue.compiler.diagnostic.Location;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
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

  /** Puts what lies between a tag and its end tag into the tag's body. */
  static List<Block> nest(List<Piece> pieces, String file) {
    List<Block> outermost = new ArrayList<>();
    Deque<Block> open = new ArrayDeque<>();
    for (Piece piece : pieces) {
      if (!closes(piece)) {
        Block block = new Block(piece, new ArrayList<>());
        (open.isEmpty() ? outermost : open.peek().body()).add(block);
        if (opens(piece)) {
          open.push(block);
        }
      } else if (open.isEmpty() || !piece.text().equals("end" + open.pop().piece().text())) {
        throw error(piece, file, "doesn't match the tag that is open");
      }
    }
    if (!open.isEmpty()) {
      Piece piece = open.peek().piece();
      throw error(piece, file, "is never closed with {% end" + piece.text() + " %}");
    }
    return outermost;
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

  private static AccrueException error(Piece tag, String file, String problem) {
    return new AccrueException(
        ErrorCode.JINJA_SYNTAX,
        Location.of(file, tag.line()),
        "this {% " + tag.text() + " %} " + problem);
  }
}
