'use strict';

/** Builds an element. Children that are strings become text, so no data is ever read as markup. */
function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** Makes an element's children those of another, keeping every node that can stay. */
function patch(element, wanted) {
  const children = [...wanted.childNodes];
  children.forEach((child, at) => {
    const old = element.childNodes[at];
    if (old?.nodeName !== child.nodeName) {
      element.insertBefore(child, old ?? null);
    } else if (child.nodeType === Node.TEXT_NODE) {
      if (old.data !== child.data) old.data = child.data;
    } else {
      old.getAttributeNames().filter((name) => !child.hasAttribute(name)).forEach((name) => old.removeAttribute(name));
      [...child.attributes].filter(({name, value}) => old.getAttribute(name) !== value)
          .forEach(({name, value}) => old.setAttribute(name, value));
      patch(old, child);
    }
  });
  [...element.childNodes].slice(children.length).forEach((child) => child.remove());
}

function card(title, ...content) {
  return el('section', {class: 'card'}, title && el('h2', {}, title), content);
}

/** Two columns of cards. A column with none leaves the width to the other. */
function pair(...stacks) {
  return el('div', {class: 'pair'},
      stacks.map((cards) => cards.filter(Boolean)).filter((cards) => cards.length > 0)
          .map((cards) => el('div', {class: 'stack'}, cards)));
}

/** A table from columns of {title, cell(row), numeric}, or a line of text if there are no rows. */
function table(columns, rows, whenEmpty) {
  if (rows.length === 0) return el('p', {class: 'empty'}, whenEmpty);
  const align = (column) => ({class: column.numeric ? 'number' : null});
  return el('div', {class: 'scroll'}, el('table', {},
      el('thead', {}, el('tr', {}, columns.map((column) => el('th', align(column), column.title)))),
      el('tbody', {}, rows.map((row) =>
        el('tr', {}, columns.map((column) => el('td', align(column), column.cell(row))))))));
}

const format = {
  count: (value) => (value == null ? '–' : Math.round(value).toLocaleString('en-US')),
  compact: (value) => (value == null ? '–' :
    new Intl.NumberFormat('en-US', {notation: 'compact', maximumFractionDigits: 1}).format(value)),
  seconds(value) {
    if (value == null) return '–';
    if (value < 1) return value === 0 ? '0 s' : `${Math.round(value * 1000)} ms`;
    if (value < 120) return `${Number(value.toFixed(1))} s`;
    return value < 7200 ? `${Math.round(value / 60)} min` : `${Number((value / 3600).toFixed(1))} h`;
  },
  bytes(value) {
    if (!value) return '–';
    const power = Math.min(4, Math.floor(Math.log10(value) / 3));
    return `${Number((value / 1000 ** power).toFixed(1))} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
  },
  time: (iso) => (iso ? new Date(iso).toLocaleTimeString('en-GB') : '–'),
  /** With the day, unless that is today. */
  moment(iso) {
    const day = new Date(iso).toLocaleDateString('en-CA');
    return day === new Date().toLocaleDateString('en-CA') ? format.time(iso) : `${day} ${format.time(iso)}`;
  },
};

/** Markdown as elements. Embedded HTML stays text, images are never fetched, links are web links. */
function markdown(text) {
  const inner = (token) => (token.tokens ? token.tokens.map(render) : token.text);
  const row = (cells, tag) => el('tr', {}, cells.map((cell) => el(tag, {}, inner(cell))));
  function render(token) {
    switch (token.type) {
      case 'space': case 'def': return null;
      case 'paragraph': return el('p', {}, inner(token));
      case 'heading': return el('h3', {}, inner(token));
      case 'strong': case 'em': case 'del': case 'blockquote': return el(token.type, {}, inner(token));
      case 'br': case 'hr': return el(token.type);
      case 'codespan': return el('code', {}, token.text);
      case 'code': return el('pre', {}, token.text);
      case 'text': case 'escape': return inner(token);
      case 'list':
        return el(token.ordered ? 'ol' : 'ul', {}, token.items.map((item) => el('li', {}, inner(item))));
      case 'table':
        return el('table', {}, row(token.header, 'th'), token.rows.map((cells) => row(cells, 'td')));
      case 'link':
        return /^(https?|mailto):/i.test(token.href) ?
          el('a', {href: token.href, rel: 'noreferrer'}, inner(token)) : inner(token);
      default: return token.raw;
    }
  }
  return el('div', {class: 'prose'}, marked.lexer(text).map(render));
}

const SQL_TOKENS = new RegExp([
  /(?<comment>--.*|\/\*[^]*?\*\/|\{#[^]*?#\})/,
  /(?<jinja>\{\{[^]*?\}\}|\{%[^]*?%\})/,
  /(?<string>'[^']*')/,
  /(?<name>"[^"]*"|`[^`]*`)/,
  /\b(?<keyword>select|distinct|from|where|group|order|partition|by|having|qualify|limit|with|as|on|using|join|left|right|full|inner|outer|cross|union|all|and|or|not|in|is|null|case|when|then|else|end|over|between|interval|desc|asc)\b/,
].map((part) => part.source).join('|'), 'gi');

function sqlBlock(sql) {
  const block = el('pre', {class: 'sql'});
  let end = 0;
  for (const match of sql.matchAll(SQL_TOKENS)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    block.append(sql.slice(end, match.index), el('span', {class: `sql-${kind}`}, match[0]));
    end = match.index + match[0].length;
  }
  block.append(sql.slice(end));
  return block;
}
