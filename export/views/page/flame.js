// The flame graph: callers above their callees, each as wide as its instructions.
'use strict';

const NARROWEST_FRAME = 1 / 1000; // of the graph; narrower ones are drawn once they are zoomed to
const NARROWEST_LABEL = 36; // pixels
const FLAME_HELP = 'Click or Enter zooms, arrows move, Esc resets, C opens the code.';

class FlameGraph {
  /**
   * @param {Report} report
   * @param {CodeView} codeView
   */
  constructor(report, codeView) {
    this.report = report;
    this.codeView = codeView;
    this.element = byId('flame');
    this.frames = buildFrames(report, {instructions: 0, frames: []}, '');
    this.zoomed = this.frames[0];
    this.current = this.frames[0]; // has the focus whenever the graph has
    /** @type {Set<Frame>} */
    this.matches = new Set();

    window.addEventListener('resize', () => this.draw());
    this.element.addEventListener('keydown', event => this.onKey(event));
    this.element.addEventListener('mouseleave', () => this.describe(this.current));
    byId('search').addEventListener('input', () => this.search());
    byId('search').addEventListener('keydown', event =>
      dispatchKey(event, {Enter: () => this.zoomToNextMatch()}));
    byId('flame-reset').addEventListener('click', () => this.zoom(this.frames[0]));
    byId('flame-code').addEventListener('click', () => codeView.open(this.current.name));
  }

  /**
   * @param {Stacks} stacks
   * @param {string} label
   */
  show(stacks, label) {
    this.frames = buildFrames(this.report, stacks, label);
    this.zoomed = this.current = this.frames[0];
    this.search();
    byId('flame-scroll').scrollTop = 0;
  }

  search() {
    const text = inputById('search').value;
    const {matches, instructions} = searchFrames(this.frames, text);
    const share = percent(instructions, this.frames[0].total);
    this.matches = matches;
    this.element.classList.toggle('searching', text !== '');
    byId('matches').textContent =
      text && `${counted(matches.size, 'frame')} found, with ${share} of the instructions`;
    this.draw();
  }

  zoomToNextMatch() {
    const matches = [...this.matches];
    if (matches.length === 0)
      return;
    this.zoomed = this.current = matches[(matches.indexOf(this.zoomed) + 1) % matches.length];
    this.draw();
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.zoomed = frame;
    this.moveTo(frame);
  }

  /** @param {Frame|null|undefined} frame */
  moveTo(frame) {
    if (!frame)
      return;
    this.current = frame;
    if (!this.visibleFrames().includes(frame))
      this.zoomed = frame;
    this.draw().focus();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const {current} = this;
    const row = this.visibleFrames().filter(frame => frame.depth === current.depth);
    const towardsZoomed = this.visibleFrames().find(frame => frame.caller === current);
    dispatchKey(event, {
      ArrowUp: () => this.moveTo(current.caller),
      ArrowDown: () => this.moveTo(towardsZoomed || current.callees[0]),
      ArrowLeft: () => this.moveTo(row[row.indexOf(current) - 1]),
      ArrowRight: () => this.moveTo(row[row.indexOf(current) + 1] || this.nextSibling()),
      Enter: () => this.zoom(current),
      Escape: () => this.zoom(this.frames[0]),
      c: () => this.codeView.open(current.name),
    });
  }

  nextSibling() {
    const siblings = this.current.caller ? this.current.caller.callees : [];
    return siblings[siblings.indexOf(this.current) + 1];
  }

  /** The zoomed frame with its callers and callees; those of one depth from left to right. */
  visibleFrames() {
    const visible = [this.zoomed];
    const least = this.zoomed.total * NARROWEST_FRAME;
    for (const frame of visible)
      visible.push(...frame.callees.filter(callee => callee.total >= least));
    for (let caller = this.zoomed.caller; caller; caller = caller.caller)
      visible.push(caller);
    return visible;
  }

  /** Returns the box of the current frame. */
  draw() {
    const visible = this.visibleFrames();
    const pixels = this.element.clientWidth;
    const boxes = visible.map(frame => this.makeBox(frame, pixels));
    const rows = visible.reduce((most, frame) => Math.max(most, frame.depth + 1), 0);
    this.element.style.height = `calc(${rows} * var(--row))`;
    this.element.replaceChildren();
    boxes.forEach(box => this.element.append(box));

    inputById('flame-reset').disabled = this.zoomed === this.frames[0];
    byId('flame-code').hidden = !this.codeView.has(this.current.name);
    byId('flame-code').textContent = `Code of ${this.current.label}`;
    this.describe(this.current);
    return boxes[visible.indexOf(this.current)];
  }

  /**
   * @param {Frame} frame
   * @param {number} pixels The graph's width
   */
  makeBox(frame, pixels) {
    const isCaller = frame.depth < this.zoomed.depth;
    const left = isCaller ? 0 : (frame.start - this.zoomed.start) / this.zoomed.total;
    const width = isCaller ? 1 : frame.total / this.zoomed.total;
    const label = width * pixels >= NARROWEST_LABEL ? frame.label : '';
    const box = make('div', `frame ${frame.kind}`, label);
    box.classList.toggle('kernel', this.isKernel(frame));
    box.classList.toggle('caller', isCaller);
    box.classList.toggle('match', this.matches.has(frame));
    box.style.left = `${100 * left}%`;
    box.style.width = `${100 * width}%`;
    box.style.setProperty('--depth', String(frame.depth));
    box.style.setProperty('--hue', String(this.hueOf(frame)));
    box.tabIndex = frame === this.current ? 0 : -1;
    box.setAttribute('role', 'treeitem');
    box.setAttribute('aria-level', String(frame.depth + 1));
    box.setAttribute('aria-label', `${frame.label}, ${percent(frame.total, this.frames[0].total)}`);
    box.addEventListener('click', () => this.zoom(frame));
    box.addEventListener('mouseenter', () => this.describe(frame));
    return box;
  }

  /**
   * Warm for user code and green for the kernel, varied by name so that neighbours stand apart.
   * @param {Frame} frame
   */
  hueOf(frame) {
    const hash = [...frame.label]
      .reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 997, 0);
    return (this.isKernel(frame) ? 130 : 10) + hash % 34;
  }

  /** @param {Frame} frame */
  isKernel(frame) {
    return frame.name >= 0 && functionAt(this.report, frame.name).isKernel;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const share = percent(frame.total, this.frames[0].total);
    const total = `${counted(frame.total, 'instruction')} (${share})`;
    if (frame.kind === 'root') {
      const hasKernel = this.frames.some(other => this.isKernel(other));
      byId('flame-status').textContent = FLAME_HELP + (hasKernel ? ' Green is the kernel.' : '');
    } else if (frame.kind === 'rest') {
      showStatus('flame-status', 'Calls too small or too deep for this page', [total]);
    } else {
      showStatus('flame-status', frame.label, [
        functionAt(this.report, frame.name).object, total, `${grouped(frame.self)} its own`,
        frame.calls ? counted(frame.calls, 'call') : '',
      ]);
    }
  }
}
