// The dialog with a function's annotated code.
'use strict';

class CodeView {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.dialog = /** @type {HTMLDialogElement} */ (byId('code'));
    this.byName = new Map(report.functions.filter(hot => hot.code).map(hot => [hot.name, hot]));
    byId('code-close').addEventListener('click', () => this.dialog.close());
  }

  /** @param {number} name */
  has(name) {
    return this.byName.has(name);
  }

  /**
   * Does nothing if the page has no code for the function.
   * @param {number} name
   */
  open(name) {
    const hot = this.byName.get(name);
    if (!hot || !hot.code)
      return;
    const {rows} = hot.code;
    const names = functionAt(this.report, name);
    byId('code-title').textContent = names.name;
    const share = percent(hot.instructions, this.report.all.instructions);
    byId('code-facts').textContent =
      `${names.object} · ${counted(hot.instructions, 'instruction')} (${share})`;
    byId('code-status').textContent = explainCode(hot.code);
    this.dialog.classList.toggle('has-cycles', hot.cycles > 0);

    const most = Math.max(1, ...rows.map(row => row.executions));
    byId('code-rows').replaceChildren(...rows.flatMap(row =>
      [...makeSourceRows(row), makeInstructionRow(row, most)]));
    this.dialog.showModal();
    const hottest = this.dialog.querySelector('.hottest');
    byId('code-scroll').scrollTop = 0;
    if (hottest && hot.code.hasSymbol)
      hottest.scrollIntoView({block: 'center'});
  }
}

/** @param {Code} code */
function explainCode({hasSymbol, leftOut, leftOutExecutions}) {
  const notes = [
    !hasSymbol && 'No symbol: this is the code from that address on, however it was reached.',
    leftOut && `Left out: the ${counted(leftOut, 'instruction')} that ran least, ` +
      `${counted(leftOutExecutions, 'time')} in all.`,
  ];
  return notes.filter(Boolean).join(' ');
}

/**
 * None, unless the instruction begins a new line of source.
 * @param {CodeRow} row
 */
function makeSourceRows(row) {
  if (!row.place)
    return [];
  const cell = make('td', '', make('span', 'place', row.place), row.source || '');
  cell.colSpan = 5;
  return [make('tr', 'source', cell)];
}

/**
 * @param {CodeRow} row
 * @param {number} most Executions of the function's hottest instruction
 */
function makeInstructionRow(row, most) {
  const {executions, taken = 0, notTaken = 0} = row;
  const outcome = taken + notTaken ? `${grouped(taken)} taken, ${grouped(notTaken)} not` : '';
  return make('tr', !executions ? 'idle' : executions === most ? 'hottest' : '',
    meterCell(executions ? grouped(executions) : '·', executions / most),
    make('td', 'number cycles', row.cycles ? grouped(row.cycles) : ''),
    make('td', 'number address', row.address),
    make('td', '', row.text),
    make('td', 'branch', [outcome, row.targets].filter(Boolean).join('; ')));
}
