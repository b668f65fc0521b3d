// The list from which a thread is chosen. It is made of radio buttons, for their keys.
'use strict';

const ALL_THREADS = -1;

class ThreadList {
  /**
   * @param {Report} report
   * @param {(index: number) => void} onChoice Gets an index into the threads, or ALL_THREADS
   */
  constructor(report, onChoice) {
    this.report = report;
    this.onChoice = onChoice;
    /** @type {Map<number, HTMLInputElement>} */
    this.inputs = new Map();
    this.add(ALL_THREADS, 'All threads', '', report.all.instructions);
    report.threads.forEach((thread, index) =>
      this.add(index, thread.comm, thread.tid < 0 ? '' : `${thread.tid} · `, thread.instructions));
    this.addRest();
  }

  /**
   * @param {number} index
   * @param {string} name
   * @param {string} id
   * @param {number} instructions
   */
  add(index, name, id, instructions) {
    const input = Object.assign(make('input', ''), {type: 'radio', name: 'thread'});
    input.addEventListener('change', () => this.onChoice(index));
    const label = make('label', 'thread', input, make('span', 'dot'), make('span', 'name', name),
      make('span', 'muted', percent(instructions, this.report.all.instructions)),
      make('small', '', id + counted(instructions, 'instruction')));
    label.title = name;
    if (index !== ALL_THREADS)
      label.style.setProperty('--colour', `var(${threadColour(index)})`);
    byId('threads').append(label);
    this.inputs.set(index, input);
  }

  addRest() {
    const {threads, threadCount, all} = this.report;
    if (threads.length === threadCount)
      return;
    const rest = threads.reduce((left, thread) => left - thread.instructions, all.instructions);
    const count = counted(threadCount - threads.length, 'smaller thread');
    byId('threads').append(make('p', 'muted',
      `Only in “All threads”: ${count} with ${counted(rest, 'instruction')}`));
  }

  /** @param {number} index */
  choose(index) {
    const input = this.inputs.get(index);
    if (input)
      input.click();
  }
}
