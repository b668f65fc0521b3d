// Elements and numbers. Text reaches the page only as text nodes, never as markup.
'use strict';

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node|string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className)
    element.className = className;
  element.append(...children);
  return element;
}

/**
 * A table cell with a bar beside its text.
 * @param {string} text
 * @param {number} share From 0 to 1
 */
function meterCell(text, share) {
  const cell = make('td', 'number meter', text);
  cell.style.setProperty('--share', `${100 * share}%`);
  return cell;
}

/**
 * Fills a status line: a subject in bold, and then facts.
 * @param {string} id
 * @param {string} subject
 * @param {string[]} facts Empty ones are skipped
 */
function showStatus(id, subject, facts) {
  byId(id).replaceChildren(make('b', '', subject), ['', ...facts.filter(Boolean)].join(' · '));
}

/**
 * Runs the action for a key, if it has one, in place of the browser's own.
 * @param {KeyboardEvent} event
 * @param {Record<string, () => void>} actions
 */
function dispatchKey(event, actions) {
  if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions))
    return;
  event.preventDefault();
  actions[event.key]();
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
function clamp(value, low, high) {
  return Math.min(Math.max(value, low), high);
}

const NUMBER_FORMAT = new Intl.NumberFormat('en-US', {maximumFractionDigits: 9});

/** @param {number} number */
function grouped(number) {
  return NUMBER_FORMAT.format(number);
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function percent(part, whole) {
  const share = 100 * part / whole;
  return part > 0 && share < 0.05 ? '<0.1%' : `${share.toFixed(1)}%`;
}

const TIME_UNITS = [' ns', ' µs', ' ms', ' s'];
const COUNT_UNITS = ['', 'k', 'M', 'G', 'T'];

/**
 * @param {number} number
 * @param {string[]} units Each a thousand times the one before
 * @param {number} digits How many are significant
 */
function scaled(number, units, digits = 3) {
  const power = clamp(Math.floor(Math.log10(number) / 3), 0, units.length - 1);
  return grouped(Number((number / 1000 ** power).toPrecision(digits))) + units[power];
}
