'use strict';

/** Polls the running stream, and keeps whichever live parts are on the page up to date. */
const live = (() => {
  const POLL_MILLIS = 1000;
  const PATIENCE_MILLIS = 4000;
  const NO_FIGURES = {samples: [], sources: [], tables: [], rollups: [], tests: []};

  /** What the parts draw. Its figures are empty unless they are the present ones. */
  let view = null;
  let lastAnswer = null;
  let subject = '';
  let parts = [];

  /** Calls `draw` with each view for as long as `element` is on the page. */
  function follow(element, draw) {
    parts.push({element, draw});
    if (view) draw(view);
    return element;
  }

  /** An element filled by `render`. Only what changes is touched, so scrolling and focus stay. */
  function region(render) {
    const element = el('div');
    return follow(element, (now) => patch(element, el('div', {}, render(now))));
  }

  async function ask(about) {
    // A token in the page's address must not be repeated in a request's, or it is refused.
    const url = new URL(`api/live?about=${encodeURIComponent(about)}`, location.origin + location.pathname);
    const response = await fetch(url, {signal: AbortSignal.timeout(PATIENCE_MILLIS)});
    if (!response.ok) throw new Error(response.statusText);
    return response.json();
  }

  function viewOf(report, about) {
    const figures = report?.is_live ? report.figures : NO_FIGURES;
    const since = lastAnswer ? ` since ${format.time(lastAnswer)}` : '';
    const notice = !report ? `The stream hasn't answered${since}. It has stopped, or it is stuck.` :
      !report.is_live && 'The figures can\'t be read at the moment.';
    return {
      ...figures,
      about,
      notice,
      isKnown: Boolean(figures.time),
      state: report?.state ?? 'disconnected',
      troubles: report?.troubles ?? [],
      activity: report?.activity,
      byName: new Map(figures.tables.map((row) => [row.name, row])),
    };
  }

  async function poll() {
    const about = subject;
    const report = await ask(about).catch(() => null);
    if (report && report.page !== project.page) {
      location.reload();
      return;
    }
    lastAnswer = report ? Date.now() : lastAnswer;
    view = viewOf(report, about);
    const label = {retrying: 'needs attention', disconnected: 'not answering'}[view.state] ?? view.state;
    Object.assign(document.getElementById('state'), {textContent: label, className: `state ${view.state}`});
    parts = parts.filter((part) => part.element.isConnected);
    parts.forEach((part) => part.draw(view));
    setTimeout(poll, about === subject ? POLL_MILLIS : 0);
  }

  function chart(title, field, show, tick) {
    const figure = el('div', {class: 'figure', id: field});
    const area = el('div', {class: 'chart'});
    const color = (name) => () => getComputedStyle(document.body).getPropertyValue(name);
    const axis = {stroke: color('--muted'), font: '11px system-ui, sans-serif', ticks: {show: false}};
    const plot = new uPlot({
      width: 300, height: 120, legend: {show: false}, padding: [10, 26, 0, 0],
      cursor: {y: false, drag: {x: false}},
      scales: {y: {range: (_, min, max) => [0, Math.max(max ?? 0, 1) * 1.1]}},
      axes: [
        {...axis, grid: {show: false}, size: 22, space: 80, values: (_, at) => at.map((s) => format.time(s * 1000))},
        {...axis, grid: {stroke: color('--line'), width: 1}, size: 48, space: 28, values: (_, at) => at.map(tick)},
      ],
      series: [{}, {stroke: color('--stream'), fill: color('--wash'), width: 2, points: {show: false}}],
      hooks: {setCursor: [showValue]},
    }, [[], []], area);
    function showValue({data: [, values], cursor}) {
      figure.textContent = show(values[cursor.idx ?? values.length - 1]);
    }
    new ResizeObserver(() => area.isConnected && plot.setSize({width: area.clientWidth, height: 120}))
        .observe(area);
    return follow(card(title, figure, area), ({samples}) => {
      plot.setData([samples.map((s) => Date.parse(s.time) / 1000), samples.map((s) => s[field])]);
      showValue(plot);
    });
  }

  /** How far a table is behind its events, in words. */
  function freshness(row) {
    if (row?.freshness == null) return row?.condition === 'live' ? 'unknown' : '';
    return row.freshness === 0 ? 'up to date' : `${format.seconds(row.freshness)} behind`;
  }

  /** A table's condition and freshness in a few words. */
  function summary(row) {
    if (!row) return '';
    const rebuilding = row.rebuild && !row.rebuild.ended_at;
    return row.condition !== 'live' ? row.condition : rebuilding ? 'rebuilding' : freshness(row);
  }

  const condition = (row) => el('span', {class: `state ${row.condition}`}, row.condition);

  function rebuild({rebuild: it}) {
    if (!it) return '–';
    if (!it.ended_at) return [it.step, el('progress', {value: it.share})];
    return el('span', {class: it.failure ? 'wrap failure' : null},
        `${it.step} at ${format.moment(it.ended_at)}`, it.failure && `: ${it.failure}`);
  }

  const whenEmpty = (now, text) => (now.isKnown ? text : 'Not known at the moment.');

  const tables = (now) => table([
    {title: 'Model', cell: (row) => linkTo(row.name)},
    {title: 'State', cell: condition},
    {title: 'Freshness', cell: (row) => freshness(row) || '–'},
    {title: 'Last rebuild', cell: rebuild},
  ], now.tables.filter((row) => nodesByName.get(row.name)?.kind === 'model'), whenEmpty(now, 'No table is being kept yet.'));

  const sources = (now) => table([
    {title: 'Source', cell: (row) => linkTo(row.name)},
    {title: 'Topic', cell: (row) => row.topic},
    {title: 'Events', numeric: true, cell: (row) => format.count(row.events)},
    {title: 'Invalid', numeric: true, cell: (row) => format.count(row.invalid)},
    {title: 'Lag', numeric: true, cell: (row) => format.count(row.lag)},
  ], now.sources, whenEmpty(now, 'No source is being read yet.'));

  /** The jobs or dead letters, once the server has been asked for this page's own. */
  function recent(now, list, columns, text) {
    const rows = now.about === subject ? now.activity?.[list] : null;
    return table(columns, rows ?? [], rows ? whenEmpty(now, text) : 'Not known at the moment.');
  }

  const jobs = (now) => recent(now, 'jobs', [
    {title: 'Time', cell: (row) => format.moment(row.time)},
    {title: 'Model', cell: (row) => linkTo(row.model)},
    {title: 'Job', cell: (row) => row.job},
    {title: 'Rows', numeric: true, cell: (row) => format.count(row.rows)},
    {title: 'Billed', numeric: true, cell: (row) => format.bytes(row.bytes_billed)},
    {title: 'Took', numeric: true, cell: (row) => format.seconds(row.took)},
  ], 'No update has been seen since this process started.');

  const deadLetters = (now) => recent(now, 'dead_letters', [
    {title: 'Time', cell: (row) => format.moment(row.time)},
    {title: 'Event', cell: (row) => [linkTo(row.source), ` ${row.partition}:${row.offset}`]},
    {title: 'Left out of', cell: (row) => el('span', {class: 'wrap'},
        row.models.length === 0 ? 'everything' : row.models.map((name, at) => [at > 0 && ', ', linkTo(name)]))},
    {title: 'Reason', cell: (row) => el('span', {class: 'wrap'}, row.reason)},
  ], 'No event has been set aside.');

  const tests = (now, name) => table([
    {title: 'Test', cell: (row) => el('span', {class: 'wrap'}, row.test)},
    {title: 'Result', cell: (row) => el('span', {class: row.status === 'pass' ? null : 'wrap failure'},
        row.status, row.message && `: ${row.message}`)},
    {title: 'Rows', numeric: true, cell: (row) => format.count(row.failures)},
    {title: 'Tested', cell: (row) => format.moment(row.tested_at)},
  ], now.tests.filter((row) => row.model === name), whenEmpty(now, 'The stream has run none of its tests yet.'));

  function facts(now, name) {
    const row = now.byName.get(name);
    if (!row) return el('p', {class: 'empty'}, whenEmpty(now, 'The stream does not keep it.'));
    const counts = now.sources.find((each) => each.name === name) ??
        now.rollups.findLast((each) => each.model === name && each.serving);
    return el('dl', {}, Object.entries({
      'State': [condition(row), row.reason && ` ${row.reason}`],
      'Freshness': freshness(row) || '–',
      'Events': counts && format.count(counts.events),
      'Lag': counts && `${format.count(counts.lag)} events`,
      'Last rebuild': row.rebuild && rebuild(row),
    }).filter(([, value]) => value).map(([label, value]) => [el('dt', {}, label), el('dd', {'data-fact': label}, value)]));
  }

  const panel = (title, render) => card(title, region(render));

  return {
    start: poll,
    /** Asks for the activity of this model or source from now on, or with no name, of all. */
    show(name = '') {
      subject = name;
    },
    notices: () => region(({notice, troubles}) =>
      [notice, ...troubles].filter(Boolean).map((text) => el('p', {class: 'trouble', role: 'alert'}, text))),
    charts: () => el('div', {class: 'charts'},
        chart('Events per second', 'events_per_second', format.count, format.compact),
        chart('Lag, in events', 'lag', format.count, format.compact),
        chart('Freshness of the stalest table', 'freshness', format.seconds, format.seconds)),
    bottom: () => pair(
        [panel('Sources', sources), panel('Tables', tables)],
        [panel('Recent jobs', jobs), panel('Dead letters', deadLetters)]),
    about: ({name, place}) => place === 'input' || place === 'inline' ? [] : [
      panel('Now', (now) => facts(now, name)),
      place !== 'topic' && panel('Tests on fresh data', (now) => tests(now, name)),
      place !== 'topic' && panel('Recent jobs', jobs),
      panel('Dead letters', deadLetters),
    ],
    /** Keeps a node's condition in an element's attribute, and its summary in another's text. */
    mark: (name, element, text) => follow(element, (now) => {
      const row = now.byName.get(name);
      element.setAttribute('data-condition', row?.condition ?? (now.isKnown ? '' : 'unknown'));
      if (text && text.textContent !== summary(row)) text.textContent = summary(row);
    }),
  };
})();
