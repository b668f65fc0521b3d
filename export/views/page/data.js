// The data that export/views/html.c puts in the page. Every string in it is untrusted.
'use strict';

/**
 * @typedef {object} Report
 * @property {number} version
 * @property {Summary} summary
 * @property {Stacks} all The call stacks of all threads together
 * @property {Thread[]} threads The largest first
 * @property {number} threadCount Those that are left out too
 * @property {Timeline} timeline
 * @property {HotFunction[]} functions The largest first
 * @property {{count: number, instructions: number}} otherFunctions
 * @property {[name: string, object: number][]} names Of functions
 * @property {[name: string, isKernel: boolean][]} objects
 */

/**
 * @typedef {object} Summary
 * @property {string} capture
 * @property {(string|null)[]} facts The command, host and so on
 * @property {string} time Its kind; only "exact" gives durations
 * @property {boolean} isFiltered
 * @property {number} decoded Instructions, whether or not they pass the filters
 * @property {number} traceBytes
 * @property {{reason: string, meaning: string, count: number, bytes: number}[]} gaps
 * @property {string|null} losses Of every kind, as a phrase that follows "the capture"
 * @property {string[]} advice
 */

/**
 * Frames are numbered from 1, and 0 is the root. A caller comes before its callees, and a larger
 * frame before a smaller one. What a frame's total has beyond its self and its callees is left out.
 * @typedef {object} Stacks
 * @property {number} instructions
 * @property {[caller: number, name: number, total: number, self: number, calls: number][]} frames
 */

/** @typedef {Stacks & {comm: string, tid: number}} Thread */

/**
 * Places are nanoseconds from the start with exact time, and otherwise instructions.
 * @typedef {object} Timeline
 * @property {number} length
 * @property {{cpu: number, spans: Span[], gaps: Span[]}[]} lanes
 * @property {number} leftOut Instructions of further lanes
 */

/**
 * `count` is instructions or gaps, of which at least `own` are the thread's. `thread` is an index
 * into the report's threads, or -1 for one that is left out.
 * @typedef {[start: number, end: number, count: number, own: number, thread: number]} Span
 */

/**
 * @typedef {object} HotFunction
 * @property {number} name
 * @property {number} instructions
 * @property {number} entries
 * @property {number} branches
 * @property {number} cycles
 * @property {Code} [code]
 */

/**
 * @typedef {object} Code
 * @property {boolean} hasSymbol Otherwise the rows begin at the address that names the code
 * @property {CodeRow[]} rows
 * @property {number} leftOut Instructions of the function that have no row
 * @property {number} leftOutExecutions
 */

/**
 * @typedef {object} CodeRow
 * @property {string} address
 * @property {string} text
 * @property {number} executions
 * @property {number} [cycles]
 * @property {number} [taken] Of a conditional branch
 * @property {number} [notTaken]
 * @property {string} [targets] Of an indirect one
 * @property {string} [place] Where a new line of source begins: its file and number
 * @property {string} [source]
 */

/** @returns {Report} */
function readReport() {
  return JSON.parse(byId('data').textContent || '');
}

/**
 * @param {Report} report
 * @param {number} index
 */
function functionAt(report, index) {
  const [name, object] = report.names[index];
  const [objectName, isKernel] = report.objects[object];
  return {name, object: objectName, isKernel};
}

/** @param {Thread} thread */
function threadLabel(thread) {
  return thread.tid < 0 ? thread.comm : `${thread.comm} ${thread.tid}`;
}

/**
 * The custom property in page.css that holds the colour of the thread at an index.
 * @param {number} index
 */
function threadColour(index) {
  const colours = 8;
  return index < 0 ? '--thread-other' : `--thread-${index % colours}`;
}
