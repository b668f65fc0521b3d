// The head of the page: what was recorded, what was lost, and how to mend that.
'use strict';

/** @param {Report} report */
function showFigures(report) {
  const {summary, timeline} = report;
  const figures = [
    ['Instructions', grouped(report.all.instructions)],
    ['Threads', grouped(report.threadCount)],
    summary.time === 'exact' ? ['Duration', scaled(timeline.length, TIME_UNITS)]
      : ['Time', summary.time],
    ['Trace', scaled(summary.traceBytes, [' B', ' kB', ' MB', ' GB', ' TB'])],
  ];
  for (const [label, value] of figures)
    byId('figures').append(make('div', '', make('dt', '', label), make('dd', '', value)));
}

/** @param {Summary} summary */
function showLosses(summary) {
  const total = summary.gaps.reduce((sum, gap) => sum + gap.count, 0);
  byId('losses').classList.toggle('lossy', summary.losses !== null);
  const withoutGaps = summary.losses
    ? `The trace has no gaps, but the capture ${summary.losses}`
    : 'Nothing was lost: the trace has no gaps';
  byId('losses-title').textContent = total
    ? `${counted(total, 'gap')}: more ran than this report shows`
    : withoutGaps;
  for (const gap of summary.gaps) {
    const label = make('b', '', `${gap.count ? grouped(gap.count) : 'also'} ${gap.reason}`);
    const size = gap.bytes ? ` (${counted(gap.bytes, 'byte')})` : '';
    const isExplained = summary.advice.some(note => note.includes(gap.meaning));
    byId('gaps').append(make('li', '', label, ' ', (isExplained ? '' : gap.meaning) + size));
  }
  byId('advice').append(...summary.advice.map(note => make('li', '', note)));
}

/** @param {Report} report */
function showSummary(report) {
  const {summary} = report;
  const filtered = summary.isFiltered && `filtered from ${counted(summary.decoded, 'instruction')}`;
  document.title = `${summary.capture} · etmscope`;
  byId('capture').textContent = summary.capture;
  byId('recording').textContent = [...summary.facts, filtered].filter(Boolean).join(' · ');
  showFigures(report);
  showLosses(summary);
}
