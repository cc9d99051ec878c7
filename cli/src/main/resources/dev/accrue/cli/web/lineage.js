'use strict';

const BOX = {width: 196, height: 46, gapX: 56, gapY: 14};

/**
 * Places nodes, given parents first, in columns by depth. Sweeps to and fro then draw each node
 * towards its neighbours, which untangles the edges.
 */
function layOut(nodes) {
  const boxes = new Map(nodes.map((node) => [node.id, {node, parents: [], children: []}]));
  for (const box of boxes.values()) {
    box.parents = box.node.parents.map((id) => boxes.get(id)).filter(Boolean);
    box.parents.forEach((parent) => parent.children.push(box));
    box.depth = d3.max(box.parents, (parent) => parent.depth + 1) ?? 0;
  }
  for (const box of boxes.values()) {
    if (box.parents.length === 0) box.depth = d3.min(box.children, (child) => child.depth - 1) ?? 0;
  }
  const columns = d3.groups(boxes.values(), (box) => box.depth).sort(([a], [b]) => a - b)
      .map(([, column]) => column);
  const step = BOX.height + BOX.gapY;
  columns.forEach((column) => column.forEach((box, row) => {
    box.x = box.depth * (BOX.width + BOX.gapX);
    box.y = (row - column.length / 2) * step;
  }));
  for (const side of ['parents', 'children', 'parents', 'children', 'parents']) {
    for (const column of side === 'parents' ? columns : [...columns].reverse()) {
      column.forEach((box) => box.wanted = d3.mean(box[side], (other) => other.y) ?? box.y);
      column.sort((a, b) => a.wanted - b.wanted);
      column.forEach((box, row) => box.y = Math.max(box.wanted, row ? column[row - 1].y + step : -Infinity));
      const drift = d3.mean(column, (box) => box.y - box.wanted);
      column.forEach((box) => box.y -= drift);
    }
  }
  return [...boxes.values()];
}

/** A box with all that lies above and below it. */
function relativesOf(start) {
  const found = new Set([start]);
  for (const side of ['parents', 'children']) {
    const line = new Set([start]);
    line.forEach((box) => box[side].forEach((other) => line.add(other)));
    line.forEach((box) => found.add(box));
  }
  return found;
}

/** The graph of these nodes, to pan and zoom. Each links to its page; `current` is marked. */
function lineage(nodes, current) {
  const boxes = layOut(nodes);
  const [left, right] = d3.extent(boxes, (box) => box.x);
  const [top, bottom] = d3.extent(boxes, (box) => box.y);
  const size = {width: right - left + BOX.width, height: bottom - top + BOX.height};
  const svg = d3.create('svg').attr('role', 'group').attr('aria-label', 'Lineage')
      .attr('height', Math.min(Math.max(size.height + 72, 190), 640));
  const canvas = svg.append('g');

  const curve = d3.linkHorizontal()
      .source(({from}) => [from.x + BOX.width, from.y + BOX.height / 2])
      .target(({to}) => [to.x, to.y + BOX.height / 2]);
  const edges = canvas.append('g').selectAll('path')
      .data(boxes.flatMap((to) => to.parents.map((from) => ({from, to}))))
      .join('path').attr('class', ({to}) => `edge ${to.node.place}`).attr('d', curve);

  const links = canvas.append('g').selectAll('a').data(boxes).join('a')
      .attr('href', (box) => pageOf(box.node))
      .attr('class', (box) => `box ${box.node.place}`)
      .classed('current', (box) => box.node === current)
      .attr('transform', (box) => `translate(${box.x},${box.y})`);
  links.append('title').text((box) => box.node.name);
  links.append('rect').attr('width', BOX.width).attr('height', BOX.height).attr('rx', 8);
  links.append('circle').attr('cx', 16).attr('cy', BOX.height / 2).attr('r', 4.5);
  links.append('text').attr('class', 'name').attr('x', 30).attr('y', 20)
      .text(({node}) => (node.name.length > 22 ? `${node.name.slice(0, 21)}…` : node.name));
  links.append('text').attr('class', 'detail').attr('x', 30).attr('y', 35)
      .text(({node}) => [node.place, node.materialization].filter(Boolean).join(' · '));

  const spotlight = (lit) => {
    links.classed('faded', (box) => lit != null && !lit.has(box));
    edges.classed('faded', ({from, to}) => lit != null && !(lit.has(from) && lit.has(to)));
  };
  links.on('mouseenter focus', (event, box) => spotlight(relativesOf(box)))
      .on('mouseleave blur', () => spotlight(null));

  // The wheel scrolls the page unless a modifier is held; a pinch arrives as Ctrl and the wheel.
  const zoom = d3.zoom().scaleExtent([0.02, 2])
      .filter((event) => (event.type === 'wheel' ? event.ctrlKey || event.metaKey : !event.button))
      .on('zoom', (event) => canvas.attr('transform', event.transform));
  svg.call(zoom);

  /** Shows the whole graph, or as much around its start as stays readable at `smallest`. */
  const fit = (smallest) => {
    const {width, height} = svg.node().getBoundingClientRect();
    const whole = Math.min(1, (width - 40) / size.width, (height - 40) / size.height);
    const scale = Math.max(whole, smallest);
    const focus = scale > whole && boxes.find((box) => box.node === current);
    const x = focus ? focus.x + BOX.width / 2 : left + Math.min(size.width, (width - 40) / scale) / 2;
    const y = focus ? focus.y + BOX.height / 2 : top + size.height / 2;
    svg.call(zoom.transform, d3.zoomIdentity.translate(width / 2, height / 2).scale(scale).translate(-x, -y));
  };
  new ResizeObserver(() => svg.node().isConnected && fit(0.6)).observe(svg.node());

  const button = (text, label, onclick) => el('button', {'aria-label': label, title: label, onclick}, text);
  return el('div', {class: 'lineage'}, svg.node(),
      el('div', {class: 'graph-bar'},
          el('span', {class: 'legend'}, Object.keys(PLACES)
              .filter((place) => nodes.some((node) => node.place === place)).map(badge)),
          button('+', 'Zoom in', () => svg.call(zoom.scaleBy, 1.4)),
          button('−', 'Zoom out', () => svg.call(zoom.scaleBy, 1 / 1.4)),
          button('Fit', 'Show the whole graph', () => fit(0))));
}
