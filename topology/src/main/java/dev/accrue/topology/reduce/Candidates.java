package dev.accrue.topology.reduce;

import dev.accrue.topology.encoding.Sink;
import dev.accrue.topology.encoding.Slice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * All the rows of one group that may be its first in some order, each with how often it is there.
 * So when the first is taken back, the next is at hand. They are a B+ tree whose nodes are cells of
 * the group's shuffle key; a node isn't merged with its neighbour, but goes once it is empty. An
 * object serves one round of changes, and writes each node that they touch once.
 */
final class Candidates {
  private static final int MAX_NODE_BYTES = 384;

  /** However large rows are, a node that splits leaves two in each half. */
  private static final int FEWEST_TO_SPLIT = 4;

  private static final long ROOT = 0;

  /**
   * In a leaf, rows and their counts; above, the children, each with a row that none in it is
   * before.
   */
  private static final class Node {
    final List<Slice> rows = new ArrayList<>();
    final List<Long> numbers = new ArrayList<>();
    boolean isLeaf = true;
    boolean isChanged;
    int bytes;

    void insert(int at, Slice row, long number) {
      rows.add(at, row);
      numbers.add(at, number);
      bytes += row.length() + 2;
      isChanged = true;
    }

    void remove(int at) {
      bytes -= rows.remove(at).length() + 2;
      numbers.remove(at);
      isChanged = true;
    }

    void moveTo(Node other, int from) {
      other.isLeaf = isLeaf;
      while (rows.size() > from) {
        other.insert(other.rows.size(), rows.get(from), numbers.get(from));
        remove(from);
      }
    }

    boolean isFull() {
      return bytes > MAX_NODE_BYTES && rows.size() >= FEWEST_TO_SPLIT;
    }
  }

  private final KeyCells cells;
  private final Slice prefix;
  private final Comparator<Slice> order;
  private final Map<Long, Node> nodes = new HashMap<>();
  private final Sink key = new Sink();

  /** Stored with the root. */
  private long lastId;

  /** The keys of its nodes start with the prefix. */
  Candidates(KeyCells cells, Slice prefix, Comparator<Slice> order) {
    this.cells = cells;
    this.prefix = prefix;
    this.order = order;
  }

  /**
   * Adds a row so many times, or takes it back. Its bytes must stay as they are until {@link
   * #save}.
   */
  void add(Slice row, long times) {
    Node root = node(ROOT);
    add(root, row, times);
    if (root.isFull()) {
      long only = newNode();
      root.moveTo(node(only), 0);
      root.isLeaf = false;
      root.insert(0, node(only).rows.get(0), only);
      split(root, 0);
    }
    while (!root.isLeaf && root.rows.size() <= 1) {
      root.isLeaf = true;
      if (!root.rows.isEmpty()) {
        Node only = node(root.numbers.get(0));
        root.remove(0);
        only.moveTo(root, 0);
      }
    }
  }

  private void add(Node node, Slice row, long times) {
    if (node.isLeaf) {
      count(node, row, times);
      return;
    }
    // The first child also takes whatever comes before its row.
    int found = Collections.binarySearch(node.rows.subList(1, node.rows.size()), row, order);
    int at = found >= 0 ? found + 1 : -found - 1;
    Node child = node(node.numbers.get(at));
    add(child, row, times);
    if (child.rows.isEmpty()) {
      node.remove(at);
    } else if (child.isFull()) {
      split(node, at);
    }
  }

  private void count(Node leaf, Slice row, long times) {
    int found = Collections.binarySearch(leaf.rows, row, order);
    long count = times + (found < 0 ? 0 : leaf.numbers.get(found));
    if (count < 0) {
      throw StepReducer.neverAdded();
    }
    if (found >= 0) {
      leaf.remove(found);
    }
    if (count > 0) {
      leaf.insert(found >= 0 ? found : -found - 1, row, count);
    }
  }

  private void split(Node parent, int at) {
    Node full = node(parent.numbers.get(at));
    long half = newNode();
    full.moveTo(node(half), full.rows.size() / 2);
    parent.insert(at + 1, node(half).rows.get(0), half);
  }

  /** The first row; no bytes if there is none. */
  Slice first() {
    Node node = node(ROOT);
    while (!node.isLeaf) {
      node = node(node.numbers.get(0));
    }
    return node.rows.isEmpty() ? Slice.of(new byte[0]) : node.rows.get(0);
  }

  void save() {
    Sink bytes = new Sink();
    nodes.forEach(
        (id, node) -> {
          if (node.isChanged && node.rows.isEmpty()) {
            cells.remove(keyOf(id));
          } else if (node.isChanged) {
            bytes.clear().writeUnsigned((id == ROOT ? lastId : 0) * 2 + (node.isLeaf ? 0 : 1));
            for (int i = 0; i < node.rows.size(); i++) {
              bytes.writeChunk(node.rows.get(i));
              bytes.writeUnsigned(node.numbers.get(i));
            }
            cells.put(keyOf(id), bytes.slice());
          }
        });
  }

  private long newNode() {
    node(ROOT).isChanged = true;
    nodes.put(++lastId, new Node());
    return lastId;
  }

  private Node node(long id) {
    return nodes.computeIfAbsent(id, this::read);
  }

  private Node read(long id) {
    Node node = new Node();
    Slice stored = cells.get(keyOf(id));
    if (stored != null) {
      Slice bytes = Slice.of(stored.toArray());
      long header = bytes.readUnsigned();
      node.isLeaf = header % 2 == 0;
      lastId = Math.max(lastId, header / 2);
      while (!bytes.isEmpty()) {
        node.insert(node.rows.size(), bytes.readChunk(), bytes.readUnsigned());
      }
      node.isChanged = false;
    }
    return node;
  }

  private Slice keyOf(long id) {
    key.clear().write(prefix);
    key.writeUnsigned(id);
    return key.slice();
  }
}
