// The timeline of threads on CPUs: zooming, and pointing at its spans by mouse or keyboard.
'use strict';

const SHORTEST_DRAG = 5; // pixels
const SHORTEST_VIEW = 10; // nanoseconds or instructions
const TIMELINE_HELP = 'Drag, + and − zoom, arrows move, click or Enter chooses a thread.';

class TimelineView {
  /**
   * @param {Report} report
   * @param {(thread: number) => void} onChoice
   */
  constructor(report, onChoice) {
    this.report = report;
    this.onChoice = onChoice;
    this.canvas = new LaneCanvas(report);
    this.length = this.canvas.to;
    this.chosen = ALL_THREADS;
    this.lane = 0;
    /** @type {Span|undefined} */
    this.span = undefined; // the one that is pointed at
    /** @type {number|undefined} */
    this.dragStart = undefined;
    byId('axis').textContent = report.summary.time === 'exact' ? 'Time since the trace began'
      : 'No exact time: the axis counts instructions, not seconds';
    this.listen();
  }

  listen() {
    const {element} = this.canvas;
    element.addEventListener('pointerdown', event => {
      this.dragStart = event.offsetX;
      element.setPointerCapture(event.pointerId);
    });
    element.addEventListener('pointermove', event => this.onMove(event));
    element.addEventListener('pointerup', event => this.onRelease(event));
    element.addEventListener('pointerleave', () => {
      this.dragStart = undefined;
      this.pointAt(this.lane, undefined);
    });
    element.addEventListener('keydown', event => this.onKey(event));
    byId('timeline-in').addEventListener('click', () => this.zoomBy(1 / 2));
    byId('timeline-out').addEventListener('click', () => this.zoomBy(2));
    byId('timeline-reset').addEventListener('click', () => this.view(0, this.length));
    new ResizeObserver(() => this.draw()).observe(element);
    window.addEventListener('resize', () => this.draw()); // the browser's zoom changes the pixels
    matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => this.draw());
  }

  /** @param {number} thread */
  highlight(thread) {
    this.chosen = thread;
    this.draw();
  }

  /**
   * @param {number} from
   * @param {number} length
   */
  view(from, length) {
    const shown = Math.min(Math.max(length, SHORTEST_VIEW), this.length);
    this.canvas.from = clamp(from, 0, this.length - shown);
    this.canvas.to = this.canvas.from + shown;
    this.draw();
  }

  /** @param {number} factor */
  zoomBy(factor) {
    const {from, to} = this.canvas;
    const middle = this.span ? (this.span[0] + this.span[1]) / 2 : (from + to) / 2;
    this.view(middle - (to - from) * factor / 2, (to - from) * factor);
  }

  /**
   * A lane's spans and gaps, in order.
   * @param {number} lane
   */
  spansOf(lane) {
    const {spans, gaps} = this.canvas.lanes[lane];
    return [...gaps, ...spans].sort((a, b) => a[0] - b[0]);
  }

  /**
   * @param {number} lane
   * @param {Span|undefined} span
   */
  pointAt(lane, span) {
    if (span === this.span)
      return;
    this.lane = lane;
    this.span = span;
    this.draw();
  }

  /** @param {PointerEvent} event */
  onMove(event) {
    const {canvas} = this;
    const x = event.offsetX;
    if (this.dragStart !== undefined && Math.abs(x - this.dragStart) >= SHORTEST_DRAG) {
      const [from, to] = [Math.min(x, this.dragStart), Math.max(x, this.dragStart)];
      canvas.draw(this.chosen);
      canvas.lanes.forEach((_, lane) =>
        canvas.outline(lane, canvas.placeAt(from), canvas.placeAt(to)));
      return;
    }
    const lane = canvas.laneAt(event.offsetY);
    const {spans, gaps} = canvas.lanes[lane];
    const within = (/** @type {number} */ pixels) => (/** @type {Span} */ [start, end]) =>
      start <= canvas.placeAt(x + pixels) && end >= canvas.placeAt(x - pixels);
    this.pointAt(lane, gaps.find(within(GAP_MARK)) || spans.find(within(1)));
  }

  /** @param {PointerEvent} event */
  onRelease(event) {
    const startX = this.dragStart;
    this.dragStart = undefined;
    if (startX === undefined)
      return;
    if (Math.abs(event.offsetX - startX) < SHORTEST_DRAG) {
      this.onMove(event); // a finger has not hovered
      this.chooseThread();
      return;
    }
    const [first, second] = [startX, event.offsetX].map(x => this.canvas.placeAt(x));
    this.span = undefined;
    this.view(Math.min(first, second), Math.abs(first - second));
  }

  chooseThread() {
    this.onChoice(this.span ? this.span[4] : ALL_THREADS);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    dispatchKey(event, {
      'ArrowLeft': () => this.step(0, -1),
      'ArrowRight': () => this.step(0, 1),
      'ArrowUp': () => this.step(-1, 0),
      'ArrowDown': () => this.step(1, 0),
      '+': () => this.zoomBy(1 / 2),
      '=': () => this.zoomBy(1 / 2),
      '-': () => this.zoomBy(2),
      'Escape': () => this.view(0, this.length),
      'Enter': () => this.chooseThread(),
    });
  }

  /**
   * Points at another span, and brings it into view.
   * @param {number} lanesDown
   * @param {number} spansRight
   */
  step(lanesDown, spansRight) {
    const {from, to, lanes} = this.canvas;
    const lane = clamp(this.lane + lanesDown, 0, lanes.length - 1);
    const spans = this.spansOf(lane);
    const place = this.span ? this.span[0] : from;
    const index = this.span && lane === this.lane ? spans.indexOf(this.span) + spansRight
      : spans.filter(([, end]) => end < place).length;
    const span = spans[clamp(index, 0, spans.length - 1)];
    this.pointAt(lane, span);
    if (span[1] < from || span[0] > to)
      this.view(span[0] - (to - from) / 2, to - from);
  }

  draw() {
    const {canvas, span} = this;
    canvas.draw(this.chosen);
    inputById('timeline-reset').disabled = canvas.to - canvas.from >= this.length;
    if (span) {
      canvas.outline(this.lane, span[0], span[1]);
      this.describe(span);
      return;
    }
    const {leftOut} = this.report.timeline;
    byId('timeline-status').textContent = TIMELINE_HELP +
      (leftOut ? ` Further lanes, with ${counted(leftOut, 'instruction')}, are left out.` : '');
  }

  /** @param {Span} span */
  describe(span) {
    const [start, end, count, own, index] = span;
    const {canvas} = this;
    const where = `${canvas.laneName(this.lane)} at ${scaled(start, canvas.units, 7)}`;
    if (canvas.lanes[this.lane].gaps.includes(span)) {
      showStatus('timeline-status', counted(count, 'gap'), [where]);
      return;
    }
    const name = index < 0 ? 'A smaller thread' : threadLabel(this.report.threads[index]);
    showStatus('timeline-status', own < count ? `${name} and others` : name, [
      where,
      canvas.units === TIME_UNITS ? `for ${scaled(end - start, TIME_UNITS)}` : '',
      counted(count, 'instruction'),
      own < count ? `at least ${percent(own, count)} its own` : '',
    ]);
  }
}
