// The table of hot functions, which can be sorted and filtered.
'use strict';

/** @typedef {Omit<HotFunction, 'name'> & {index: number, name: string, object: string}} Row */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {'name'|'object'|'instructions'|'entries'|'branches'|'cycles'} key
 * @property {string} className
 */

/** @type {Column[]} */
const COLUMNS = [
  {title: 'Function', key: 'name', className: 'name'},
  {title: 'Object', key: 'object', className: 'object'},
  {title: 'Share', key: 'instructions', className: 'number share'},
  {title: 'Instructions', key: 'instructions', className: 'number'},
  {title: 'Entries', key: 'entries', className: 'number optional'},
  {title: 'Taken branches', key: 'branches', className: 'number optional'},
  {title: 'Cycles', key: 'cycles', className: 'number optional'},
];

class FunctionTable {
  /**
   * @param {Report} report
   * @param {CodeView} codeView
   */
  constructor(report, codeView) {
    this.report = report;
    this.codeView = codeView;
    /** @type {Row[]} */
    this.rows = report.functions.map(hot =>
      ({...hot, index: hot.name, ...functionAt(report, hot.name)}));
    const hasCycles = this.rows.some(row => row.cycles > 0);
    this.columns = COLUMNS.filter(column => hasCycles || column.key !== 'cycles');
    this.heads = this.columns.map(column => this.makeHead(column));
    this.order = this.columns[3];
    this.isRising = false;
    byId('function-heads').append(...this.heads);
    byId('filter').addEventListener('input', () => this.draw());
    this.draw();
  }

  /** @param {Column} column */
  makeHead(column) {
    const button = make('button', '', column.title);
    button.addEventListener('click', () => {
      this.isRising = column === this.order ? !this.isRising : !column.className.includes('number');
      this.order = column;
      this.draw();
    });
    return make('th', column.className, button);
  }

  /**
   * @param {Row} row
   * @param {Column} column
   */
  makeCell(row, column) {
    const value = row[column.key];
    if (column.className.includes('share')) {
      return meterCell(percent(row.instructions, this.report.all.instructions),
        row.instructions / this.rows[0].instructions);
    }
    if (typeof value === 'number')
      return make('td', column.className, grouped(value));
    const cell = Object.assign(make('td', column.className, value), {title: value});
    if (column.key === 'name' && row.code) {
      const button = make('button', '', value);
      button.addEventListener('click', () => this.codeView.open(row.index));
      cell.replaceChildren(button);
    }
    return cell;
  }

  sortedRows() {
    const wanted = inputById('filter').value.toLowerCase();
    const {key} = this.order;
    const sign = this.isRising ? 1 : -1;
    return this.rows
      .filter(row => `${row.name} ${row.object}`.toLowerCase().includes(wanted))
      .sort((a, b) => sign * (Number(a[key] > b[key]) - Number(a[key] < b[key])));
  }

  draw() {
    this.heads.forEach(head => head.removeAttribute('aria-sort'));
    this.heads[this.columns.indexOf(this.order)]
      .setAttribute('aria-sort', this.isRising ? 'ascending' : 'descending');
    const rows = this.sortedRows();
    byId('function-rows').replaceChildren(...rows.map(row =>
      make('tr', '', ...this.columns.map(column => this.makeCell(row, column)))));

    const {count, instructions} = this.report.otherFunctions;
    const rest = [counted(count, 'smaller function'), counted(instructions, 'instruction')];
    byId('function-status').textContent =
      `${counted(rows.length, 'function')}; a coloured name opens its code.` +
      (count ? ` Left out: ${rest.join(' with ')}.` : '');
  }
}
