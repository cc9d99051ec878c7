package dev.accrue.compiler.parse;

import dev.accrue.compiler.diagnostic.AccrueException;
import dev.accrue.compiler.parse.Mark.Fixity;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The text that JSqlParser reads, and the way back from it. Each piece has a line of its own, so a
 * line number names the user's token.
 *
 * <p>An operator is a placeholder too, tied to its neighbours with plus signs: {@code not a = b}
 * becomes {@code _0 + _1 + _2 + _3}. JSqlParser gives back that flat chain, and {@link Precedence}
 * groups it as the dialect does.
 */
final class Skeleton {
  record Piece(String text, Token origin) {}

  private final Cursor cursor;
  private final List<Piece> pieces = new ArrayList<>();
  private final List<Mark> marks = new ArrayList<>();
  private final List<Token> markOrigins = new ArrayList<>();
  private final BitSet taken = new BitSet();

  Skeleton(Cursor cursor) {
    this.cursor = cursor;
  }

  /** Adds keywords or punctuation for the token that was taken last. */
  void add(String text) {
    pieces.add(new Piece(text, cursor.previous()));
  }

  /** Adds a placeholder, and gives its number. */
  int add(Mark mark) {
    add("_" + marks.size());
    marks.add(mark);
    markOrigins.add(cursor.previous());
    return marks.size() - 1;
  }

  void operand(Term term) {
    add(new Mark.Operand(term));
  }

  void operator(Fixity fixity, String spelling, boolean negated, String detail) {
    if (fixity != Fixity.PREFIX) {
      add("+");
    }
    add(new Mark.Operator(fixity, spelling, negated, detail, cursor.previous().line()));
    if (fixity != Fixity.POSTFIX) {
      add("+");
    }
  }

  /** Has the function with this number count its rows. */
  void numberRows(int callee, @Nullable String offset) {
    marks.set(callee, new Mark.Numbered((Mark.Callee) marks.get(callee), offset));
  }

  /** Holds back the pieces that {@code writer} adds, so that they can be added elsewhere. */
  List<Piece> capture(Runnable writer) {
    int start = pieces.size();
    writer.run();
    List<Piece> tail = pieces.subList(start, pieces.size());
    List<Piece> cut = List.copyOf(tail);
    tail.clear();
    return cut;
  }

  void paste(List<Piece> cut) {
    pieces.addAll(cut);
  }

  String text() {
    StringBuilder text = new StringBuilder();
    pieces.forEach(piece -> text.append(piece.text()).append('\n'));
    return text.toString();
  }

  /** The user's token behind a line of the text. */
  Token origin(int line) {
    return line >= 1 && line <= pieces.size() ? pieces.get(line - 1).origin() : cursor.peek();
  }

  /** What a name in JSqlParser's tree stands for, or null if it took a keyword for a name. */
  @Nullable Mark take(String placeholder) {
    if (!placeholder.startsWith("_")) {
      return null;
    }
    int number = Integer.parseInt(placeholder, 1, placeholder.length(), 10);
    taken.set(number);
    return marks.get(number);
  }

  /** The error for a tree that isn't understood, near the first placeholder not yet taken. */
  AccrueException notUnderstood() {
    int next = taken.nextClearBit(0);
    return cursor.unexpected(next < marks.size() ? markOrigins.get(next) : cursor.previous());
  }

  /** Makes sure that nothing the user wrote was lost on the way. */
  void requireAllTaken() {
    if (taken.cardinality() < marks.size()) {
      throw notUnderstood();
    }
  }
}
