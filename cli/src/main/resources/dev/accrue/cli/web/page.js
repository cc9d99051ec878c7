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

const main = document.querySelector('main');
const search = document.getElementById('search');
const byName = new Intl.Collator('en', {numeric: true});

function currentNode() {
  return project.nodes.find((node) => pageOf(node) === location.hash || `#/${node.name}` === location.hash);
}

/** An element that shows a node's condition, if the page is live. `text` gets it in words. */
function withCondition(node, element, text) {
  return project.live && node.place !== 'input' ? live.mark(node.name, element, text) : element;
}

function missingPage() {
  return [
    el('h1', {}, 'No such model'),
    el('p', {class: 'lead'}, `This project has nothing at ${location.hash}. It may have been renamed or removed.`),
    el('p', {class: 'prose'}, el('a', {href: '#/'}, 'Go to the overview')),
  ];
}

function overview() {
  const models = project.nodes.filter((node) => node.kind === 'model');
  const count = (place) => models.filter((node) => node.place === place).length;
  return [
    el('h1', {}, project.name),
    el('p', {class: 'lead'}, `${models.length} ${models.length === 1 ? 'model' : 'models'}: ` +
        `${count('stream')} in the stream, ${count('warehouse')} in the warehouse` +
        `${count('inline') ? `, ${count('inline')} inline` : ''}. ` +
        `Written for ${project.dialect}, running on ${project.target}.`),
    project.live && [live.notices(), live.charts()],
    project.nodes.length > 0 && card('Lineage', el('div', {id: 'graph'})),
    project.live ? live.bottom() : card('Models', table([
      {title: 'Model', cell: (node) => linkTo(node.name)},
      {title: 'Runs in', cell: (node) => badge(node.place)},
      {title: 'Description', cell: (node) => el('span', {class: 'wrap'}, markdown(node.description.split('\n\n')[0]))},
    ], models, 'This project has no models yet.')),
  ];
}

/** Some nodes with what lies within two steps above and below them. */
function neighbourhood(nodes) {
  const own = nodes.map((node) => node.id);
  const parents = (ids) => ids.flatMap((id) => nodesById.get(id)?.parents ?? []);
  const children = (ids) =>
    project.nodes.filter((other) => other.parents.some((id) => ids.includes(id))).map((other) => other.id);
  const [above, below] = [parents(own), children(own)];
  const near = new Set([...own, ...above, ...parents(above), ...below, ...children(below)]);
  return project.nodes.filter((other) => near.has(other.id));
}

function tabs(pages) {
  const body = el('div', {role: 'tabpanel'});
  const buttons = Object.entries(pages).map(([title, text]) => el('button', {
    role: 'tab',
    onclick({target}) {
      buttons.forEach((button) => button.setAttribute('aria-selected', button === target));
      body.replaceChildren(sqlBlock(text.trim()));
    },
  }, title));
  buttons[0].click();
  return [el('div', {role: 'tablist'}, buttons), body];
}

function nodePage(node) {
  const chips = (names) => names.map((name) => el('span', {class: 'chip'}, name));
  const columns = card('Columns', table([
    {title: 'Name', cell: (column) => el('code', {}, column.name)},
    {title: 'Type', cell: (column) => column.type ?? '–'},
    {title: 'Description', cell: (column) => el('span', {class: 'wrap'}, markdown(column.description))},
    {title: 'Tests', cell: (column) => el('span', {class: 'wrap'}, chips(column.tests))},
  ], node.columns, 'The columns are not known until the table exists.'),
  node.tests.length > 0 && el('p', {class: 'tests'}, 'Tests of the table: ', chips(node.tests)));
  const explanation = node.explanation.length > 0 && card('How it runs',
      el('dl', {}, node.explanation.map(({label, text}) => [el('dt', {}, label), el('dd', {}, text)])));
  return [
    el('h1', {}, node.name, withCondition(node, badge(node.place))),
    project.live && live.notices(),
    el('p', {class: 'lead'}, [node.materialization ?? node.kind, node.table, node.file].filter(Boolean).join(' · ')),
    node.description && markdown(node.description),
    card('Lineage', lineage(neighbourhood([node]), node)),
    pair([columns, project.live && explanation], project.live ? live.about(node) : [explanation]),
    node.code && card(null, tabs({Source: node.code, ...(node.compiled && {Compiled: node.compiled})})),
  ];
}

/** The nodes that hold every word of the search, those that hold them in their name first. */
function matches() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const holds = (...texts) => words.every((word) => texts.some((text) => text.toLowerCase().includes(word)));
  const found = project.nodes.filter((node) =>
    holds(node.name, node.description, node.place, ...node.columns.flatMap((c) => [c.name, c.description])));
  return found.sort((a, b) => holds(b.name) - holds(a.name) || byName.compare(a.name, b.name));
}

/** A name that may wrap after each of its words, so that no part of it has to be cut. */
function wrappable(name) {
  return name.split(/(?<=[_.-])(?![_.-])/).map((word) => [word, el('wbr')]);
}

/** While searching, the best match comes first, since Enter opens the first. */
function showList() {
  const current = currentNode();
  const found = matches();
  const groups = search.value ? [['Matches', found]] : [
    ['Sources and seeds', found.filter((node) => node.kind !== 'model')],
    ['Models', found.filter((node) => node.kind === 'model')],
  ];
  const entry = (node) => {
    const state = el('small');
    return withCondition(node, el('a', {
      'href': pageOf(node), 'class': `entry ${node.place}`, 'aria-current': node === current && 'page',
    }, el('span', {}, wrappable(node.name)), state), state);
  };
  document.getElementById('results').replaceChildren(el('div', {},
      !search.value && el('a', {'href': '#/', 'aria-current': isOverview() && 'page'}, 'Overview'),
      groups.filter(([, nodes]) => nodes.length > 0).map(([title, nodes]) => [el('h2', {}, title), nodes.map(entry)]),
      found.length === 0 && el('p', {class: 'empty'}, 'Nothing matches.')));
}

function isOverview() {
  return ['', '#', '#/'].includes(location.hash);
}

/** On the overview, a search narrows the graph to what it finds and their neighbours. */
function showGraph() {
  const nodes = search.value ? neighbourhood(matches()) : project.nodes;
  document.getElementById('graph')?.replaceChildren(
      nodes.length > 0 ? lineage(nodes) : el('p', {class: 'empty'}, 'Nothing matches.'));
}

/** Names this entry of the browser's history, under which its scroll position is kept. */
function visit() {
  if (!history.state) history.replaceState(`scroll ${Math.random()}`, '');
  return history.state;
}

/** Live parts fill a moment later, so the position is tried until it fits or the user scrolls. */
function restoreScroll(article) {
  const position = Number(sessionStorage.getItem(visit()));
  const growth = new ResizeObserver(() => {
    main.scrollTo(0, position);
    if (main.scrollTop >= position - 1) growth.disconnect();
  });
  growth.observe(article);
  for (const input of ['wheel', 'touchstart', 'keydown', 'pointerdown', 'hashchange']) {
    addEventListener(input, () => growth.disconnect(), {once: true, capture: true});
  }
}

function showMenu(isOpen) {
  document.getElementById('menu').setAttribute('aria-expanded', isOpen);
}

function showPage() {
  const node = currentNode();
  document.title = [node?.name, project.name, 'Accrue'].filter(Boolean).join(' · ');
  if (project.live) live.show(node?.name);
  const article = el('article', {}, node ? nodePage(node) : isOverview() ? overview() : missingPage());
  main.replaceChildren(article);
  showGraph();
  showList();
  showMenu(false);
  restoreScroll(article);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  document.getElementById('theme').textContent = theme === 'dark' ? 'Light' : 'Dark';
}

setTheme(localStorage.getItem('theme') ?? (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light'));
document.getElementById('theme').addEventListener('click', () => {
  setTheme(document.documentElement.dataset.theme === 'dark' ? 'light' : 'dark');
  localStorage.setItem('theme', document.documentElement.dataset.theme);
});
document.getElementById('project-name').textContent = project.name;
search.addEventListener('input', showList);
search.addEventListener('input', showGraph);
search.addEventListener('keydown', ({key}) => {
  const [first] = matches();
  if (key === 'Enter' && first) location.hash = pageOf(first);
});
addEventListener('keydown', (event) => {
  if (event.key === '/' && event.target !== search) {
    event.preventDefault();
    search.focus();
  }
});
document.getElementById('menu').addEventListener('click', ({target}) =>
  showMenu(target.getAttribute('aria-expanded') !== 'true'));
document.getElementById('results').addEventListener('click', () => showMenu(false));
main.addEventListener('scroll', () => sessionStorage.setItem(visit(), main.scrollTop));
addEventListener('hashchange', showPage);
showPage();
if (project.live) live.start();
