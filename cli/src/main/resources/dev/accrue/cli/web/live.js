'use strict';

/** Polls the running stream, and redraws whichever live parts are on the page. */
const live = (() => {
  const POLL_MILLIS = 1000;
  let latest = null;
  let parts = [];

  /** Calls `draw` with each report for as long as `element` is on the page. */
  function follow(element, draw) {
    parts.push({element, draw});
    if (latest) draw(latest);
    return element;
  }

  /** An element filled by `render`. It is left alone under the pointer's press or a selection. */
  function region(render) {
    const element = el('div');
    return follow(element, (report) => {
      const selection = getSelection();
      const selected = !selection.isCollapsed && element.contains(selection.anchorNode);
      if (!selected && !element.matches(':active')) element.replaceChildren(el('div', {}, render(report)));
    });
  }

  function showState(name) {
    Object.assign(document.getElementById('state'), {textContent: name, className: `state ${name}`});
  }

  async function poll() {
    try {
      const response = await fetch('api/live');
      if (!response.ok) throw new Error(response.statusText);
      latest = await response.json();
      showState(latest.state);
    } catch {
      showState('disconnected');
    }
    parts = parts.filter((part) => part.element.isConnected);
    if (latest) parts.forEach((part) => part.draw(latest));
    setTimeout(poll, POLL_MILLIS);
  }

  function chart(title, field, show, tick) {
    const figure = el('div', {class: 'figure', id: field});
    const area = el('div', {class: 'chart'});
    const color = (name) => () => getComputedStyle(document.body).getPropertyValue(name);
    const axis = {stroke: color('--muted'), font: '11px system-ui, sans-serif', ticks: {show: false}};
    const plot = new uPlot({
      width: 300, height: 120, legend: {show: false}, padding: [10, 4, 0, 0],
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

  const age = (report, iso) =>
    iso ? `${format.seconds(Math.max(0, Date.parse(report.time) - Date.parse(iso)) / 1000)} ago` : '–';

  function phase(rollup) {
    const done = rollup.events / (rollup.events + rollup.lag);
    return rollup.serving ? rollup.phase :
      [rollup.phase, el('progress', {value: rollup.lag != null && done >= 0 ? done : null})];
  }

  const rollups = (report, keep) => table([
    {title: 'Model', cell: (row) => linkTo(row.model)},
    {title: 'State', cell: phase},
    {title: 'Events', numeric: true, cell: (row) => format.count(row.events)},
    {title: 'Lag', numeric: true, cell: (row) => format.count(row.lag)},
    {title: 'Published', numeric: true, cell: (row) => age(report, row.published_at)},
  ], report.rollups.filter(keep), 'No rollup is being kept yet.');

  const sources = (report, keep) => table([
    {title: 'Source', cell: (row) => linkTo(row.name)},
    {title: 'Topic', cell: (row) => row.topic},
    {title: 'Events', numeric: true, cell: (row) => format.count(row.events)},
    {title: 'Invalid', numeric: true, cell: (row) => format.count(row.invalid)},
    {title: 'Lag', numeric: true, cell: (row) => format.count(row.lag)},
  ], report.sources.filter(keep), 'No source is being read yet.');

  const jobs = (report, keep) => table([
    {title: 'Time', cell: (row) => format.time(row.time)},
    {title: 'Model', cell: (row) => linkTo(row.model)},
    {title: 'Job', cell: (row) => row.job},
    {title: 'Rows', numeric: true, cell: (row) => format.count(row.rows)},
    {title: 'Billed', numeric: true, cell: (row) => format.bytes(row.bytes_billed)},
    {title: 'Took', numeric: true, cell: (row) => format.seconds(row.took)},
  ], report.jobs.filter(keep).slice(0, 6), 'No job has run yet.');

  const deadLetters = (report, keep) => table([
    {title: 'Source', cell: (row) => linkTo(row.source)},
    {title: 'Place', cell: (row) => `${row.partition}:${row.offset}`},
    {title: 'Reason', cell: (row) => el('span', {class: 'wrap'}, row.reason)},
  ], report.dead_letters.filter(keep), 'No event has been set aside.');

  const panel = (title, render, keep = () => true) => card(title, region((report) => render(report, keep)));

  return {
    start: poll,
    top: () => [
      region(({troubles}) => troubles.map((text) => el('p', {class: 'trouble'}, text))),
      el('div', {class: 'charts'},
          chart('Events per second', 'events_per_second', format.count, format.compact),
          chart('Lag, in events', 'lag', format.count, format.compact),
          chart('Freshness', 'freshness', format.seconds, format.seconds)),
    ],
    bottom: () => pair(
        [panel('Sources', sources), panel('Rollups', rollups)],
        [panel('Recent jobs', jobs), panel('Dead letters', deadLetters)]),
    about({name, place}) {
      const own = (row) => (row.model ?? row.source ?? row.name) === name;
      const panels = {
        topic: () => [panel('Now', sources, own), panel('Dead letters', deadLetters, own)],
        stream: () => [panel('Now', rollups, own), panel('Recent jobs', jobs, own)],
        warehouse: () => [panel('Recent jobs', jobs, own)],
      };
      return panels[place]?.() ?? [];
    },
  };
})();
