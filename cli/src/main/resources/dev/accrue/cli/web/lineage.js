'use strict';

const detailOf = (node) => [node.place, node.materialization].filter(Boolean).join(' · ');

/** Wide enough for the longest name, since names often differ only near their ends, and for a freshness. */
const BOX = {
  get width() {
    return this.known ??= d3.max(project.nodes,
        (node) => Math.max(216, 44 + 7.8 * Math.min(64, node.name.length), 136 + 6 * detailOf(node).length));
  },
  height: 46,
  gapX: 48,
  gapY: 14,
};

/** The boxes that `start` reaches by way of `next`, nearest first. */
function reach(start, next) {
  const found = new Set([start]);
  found.forEach((box) => next(box).forEach((other) => found.add(other)));
  return [...found];
}

/** Each connected part from one of its far ends to the other, so that neighbours stay close. */
function byNearness(boxes) {
  const neighbours = (box) => [...box.parents, ...box.children];
  const ordered = new Set();
  for (const box of boxes) {
    if (!ordered.has(box)) reach(reach(box, neighbours).at(-1), neighbours).forEach((next) => ordered.add(next));
  }
  return ordered;
}

/** Boxes for nodes that come parents first, each with a depth that keeps its edges short. */
function boxesOf(nodes) {
  const byId = new Map(nodes.map((node) => [node.id, {node, children: [], height: BOX.height}]));
  const boxes = [...byId.values()];
  for (const box of boxes) {
    box.parents = box.node.parents.map((id) => byId.get(id)).filter(Boolean);
    box.parents.forEach((parent) => parent.children.push(box));
    box.depth = d3.max(box.parents, (parent) => parent.depth + 1) ?? 0;
  }
  for (const box of boxes.toReversed()) box.depth = d3.min(box.children, (child) => child.depth - 1) ?? box.depth;
  return boxes;
}

/**
 * An edge that skips columns gets a lane, a box of no height, in each. Behind a real box it would
 * seem to end there.
 */
function addLanes(boxes) {
  const lanes = [];
  for (const box of boxes) {
    let last = box;
    for (;;) {
      const depth = last.depth + 1;
      const far = last.children.filter((child) => child.depth > depth);
      if (far.length === 0) break;
      const lane = {depth, parents: [last], children: far, height: 0};
      last.children = [...last.children.filter((child) => child.depth === depth), lane];
      far.forEach((child) => child.parents = child.parents.map((parent) => (parent === last ? lane : parent)));
      lanes.push(last = lane);
    }
  }
  return [...boxes, ...lanes];
}

/** Gives each box its left edge and its middle. Sweeps to and fro draw it towards its neighbours. */
function place(boxes) {
  const columns = d3.sort(d3.groups(byNearness(boxes), (box) => box.depth), ([depth]) => depth)
      .map(([, column]) => column);
  // Long columns have steep edges, which need more room.
  const gapX = Math.min(200, BOX.gapX + 2 * d3.max(columns, (column) => column.length));
  const stack = (column, wanted) => {
    column.forEach((box) => box.wanted = wanted(box));
    column.sort((a, b) => a.wanted - b.wanted);
    let free = -Infinity;
    for (const box of column) {
      box.x = box.depth * (BOX.width + gapX);
      box.y = Math.max(box.wanted, free + box.height / 2);
      free = box.y + box.height / 2 + BOX.gapY;
    }
    const drift = d3.mean(column, (box) => box.y - box.wanted);
    column.forEach((box) => box.y -= drift);
  };
  columns.forEach((column) => stack(column, () => 0));
  for (const side of ['parents', 'children', 'parents', 'children', 'parents']) {
    for (const column of side === 'parents' ? columns : columns.toReversed()) {
      stack(column, (box) => d3.mean(box[side], (other) => other.y) ?? box.y);
    }
  }
}

/** A box with all that lies above and below it. */
function relativesOf(start) {
  return new Set([...reach(start, (box) => box.parents), ...reach(start, (box) => box.children)]);
}

/** The graph of these nodes, to pan and zoom. Each links to its page; `current` is marked. */
function lineage(nodes, current) {
  const boxes = boxesOf(nodes);
  const stops = addLanes(boxes);
  place(stops);
  const [left, right] = d3.extent(boxes, (box) => box.x);
  const [top, bottom] = d3.extent(stops, (box) => box.y);
  const size = {width: right - left + BOX.width, height: bottom - top + BOX.height};
  const svg = d3.create('svg').attr('role', 'group').attr('aria-label', 'Lineage')
      .attr('height', Math.min(Math.max(size.height + 56, 130), 640));
  const canvas = svg.append('g');

  const curve = d3.linkHorizontal()
      .source(({from}) => [from.x + BOX.width, from.y]).target(({to}) => [to.x, to.y]);
  const edges = canvas.append('g').selectAll('path')
      .data(stops.flatMap((to) => to.parents.map((from) => ({from, to}))))
      .join('path').attr('class', 'edge').attr('d', (edge) => curve(edge) + (edge.to.node ? '' : `h${BOX.width}`));

  const links = canvas.append('g').selectAll('a').data(boxes).join('a')
      .attr('href', (box) => pageOf(box.node))
      .attr('class', (box) => `box ${box.node.place}`)
      .classed('current', (box) => box.node === current)
      .attr('transform', (box) => `translate(${box.x},${box.y - BOX.height / 2})`);
  links.append('title').text((box) => box.node.name);
  links.append('rect').attr('width', BOX.width).attr('height', BOX.height).attr('rx', 8);
  links.append('circle').attr('cx', 16).attr('cy', BOX.height / 2).attr('r', 4.5);
  links.append('text').attr('class', 'name').attr('x', 30).attr('y', 20)
      .text(({node}) => (node.name.length > 64 ? `${node.name.slice(0, 31)}…${node.name.slice(-32)}` : node.name));
  links.append('text').attr('class', 'detail').attr('x', 30).attr('y', 35)
      .text(({node}) => detailOf(node))
      .append('tspan').attr('class', 'condition').attr('dx', 6)
      .each(function({node}) {
        withCondition(node, this.closest('a'), this);
      });

  const spotlight = (lit) => {
    links.classed('faded', (box) => lit != null && !lit.has(box));
    edges.classed('faded', ({from, to}) => lit != null && !(lit.has(from) && lit.has(to)));
  };
  links.on('mouseenter focus', (event, box) => spotlight(relativesOf(box)))
      .on('mouseleave blur', () => spotlight(null));

  // The wheel and one finger scroll the page. A pinch arrives as two fingers, or as Ctrl and the wheel.
  const zoom = d3.zoom().scaleExtent([0.02, 2])
      .filter((event) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey :
        event.touches ? event.touches.length > 1 : !event.button))
      .on('zoom', (event) => canvas.attr('transform', event.transform));
  svg.call(zoom);

  /** Shows the whole graph, or as much around its start as stays readable at `smallest`. */
  const fit = (smallest) => {
    const {width, height} = svg.node().getBoundingClientRect();
    const whole = Math.min(1, (width - 40) / size.width, (height - 40) / size.height);
    const scale = Math.max(whole, smallest);
    const focus = scale > whole && boxes.find((box) => box.node === current);
    const x = focus ? focus.x + BOX.width / 2 : left + Math.min(size.width, (width - 40) / scale) / 2;
    const y = focus ? focus.y : (top + bottom) / 2;
    svg.call(zoom.transform, d3.zoomIdentity.translate(width / 2, height / 2).scale(scale).translate(-x, -y));
  };
  new ResizeObserver(() => svg.node().isConnected && fit(0.7)).observe(svg.node());

  const button = (text, label, onclick) => el('button', {'aria-label': label, title: label, onclick}, text);
  return el('div', {class: 'lineage'}, svg.node(),
      el('div', {class: 'graph-bar'},
          el('span', {class: 'legend'}, Object.keys(PLACES)
              .filter((place) => nodes.some((node) => node.place === place)).map(badge)),
          button('+', 'Zoom in', () => svg.call(zoom.scaleBy, 1.4)),
          button('−', 'Zoom out', () => svg.call(zoom.scaleBy, 1 / 1.4)),
          button('Fit', 'Show the whole graph', () => fit(0))));
}
