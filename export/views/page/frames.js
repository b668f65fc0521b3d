// The tree behind a flame graph. Stacks can be too deep for recursion, so there is none.
'use strict';

/**
 * @typedef {object} Frame
 * @property {'root'|'function'|'rest'} kind The rest stands for callees that the page left out
 * @property {string} label
 * @property {number} name An index into the report's names, or -1
 * @property {Frame|null} caller
 * @property {Frame[]} callees
 * @property {number} depth
 * @property {number} start In instructions, from the left edge of the root
 * @property {number} total
 * @property {number} self
 * @property {number} calls
 */

/**
 * @param {Frame|null} caller
 * @param {Pick<Frame, 'kind'|'label'|'total'> & Partial<Frame>} facts
 * @returns {Frame}
 */
function addFrame(caller, facts) {
  const frame = {name: -1, caller, callees: [], depth: 0, start: 0, self: 0, calls: 0, ...facts};
  if (caller) {
    frame.depth = caller.depth + 1;
    frame.start = endOfCallees(caller);
    caller.callees.push(frame);
  }
  return frame;
}

/** @param {Frame} frame */
function endOfCallees(frame) {
  const last = frame.callees[frame.callees.length - 1];
  return last ? last.start + last.total : frame.start;
}

/**
 * Every frame, callers first. The first is the root.
 * @param {Report} report
 * @param {Stacks} stacks
 * @param {string} rootLabel
 */
function buildFrames(report, stacks, rootLabel) {
  const frames = [addFrame(null, {kind: 'root', label: rootLabel, total: stacks.instructions})];
  for (const [caller, name, total, self, calls] of stacks.frames) {
    const label = functionAt(report, name).name;
    frames.push(addFrame(frames[caller], {kind: 'function', label, name, total, self, calls}));
  }
  for (const frame of [...frames]) {
    const total = frame.start + frame.total - frame.self - endOfCallees(frame);
    if (total > 0)
      frames.push(addFrame(frame, {kind: 'rest', label: '[left out]', total}));
  }
  return frames;
}

/**
 * The functions whose names contain a text, and the instructions under them, each counted once.
 * @param {Frame[]} frames
 * @param {string} text
 */
function searchFrames(frames, text) {
  const wanted = text.toLowerCase();
  const matches = new Set(frames.filter(frame =>
    wanted && frame.kind === 'function' && frame.label.toLowerCase().includes(wanted)));
  /** @type {Set<Frame|null>} */
  const covered = new Set();
  let instructions = 0;
  for (const frame of frames) {
    if (matches.has(frame) && !covered.has(frame.caller))
      instructions += frame.total;
    if (matches.has(frame) || covered.has(frame.caller))
      covered.add(frame);
  }
  return {matches, instructions};
}
