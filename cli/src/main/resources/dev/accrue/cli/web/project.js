'use strict';

const project = JSON.parse(document.getElementById('project').textContent);
const nodesById = new Map(project.nodes.map((node) => [node.id, node]));
const nodesByName = new Map(project.nodes.map((node) => [node.name, node]));

/** Where a node's rows come from, and what that means. */
const PLACES = {
  topic: 'A source whose rows are the events of a Kafka topic',
  stream: 'Kept by the stream, which writes only the rows that change',
  warehouse: 'Computed by the warehouse',
  inline: 'Part of each model that reads it',
  input: 'A table that models read and the stream does not write',
};

function pageOf(node) {
  return `#/${encodeURIComponent(node.id)}`;
}

function linkTo(name) {
  return nodesByName.has(name) ? el('a', {href: pageOf(nodesByName.get(name))}, name) : name;
}

function badge(place) {
  return el('span', {class: `badge ${place}`, title: PLACES[place]}, place);
}
