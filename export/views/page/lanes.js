// Draws the timeline's lanes on its canvas, and says what lies at a point. Takes no input.
'use strict';

const LANE_LEFT = 58;
const RULER_HEIGHT = 22;
const TICK_SPACING = 90;
const GAP_MARK = 4;

class LaneCanvas {
  /** @param {Report} report */
  constructor(report) {
    this.report = report;
    this.lanes = report.timeline.lanes;
    this.units = report.summary.time === 'exact' ? TIME_UNITS : COUNT_UNITS;
    this.laneHeight = this.lanes.length > 8 ? 16 : 30;
    this.element = /** @type {HTMLCanvasElement} */ (byId('timeline'));
    this.element.style.height = `${RULER_HEIGHT + this.lanes.length * this.laneHeight}px`;
    this.pen = /** @type {CanvasRenderingContext2D} */ (this.element.getContext('2d'));
    this.style = getComputedStyle(this.element);
    this.width = 0;
    this.from = 0; // the part of the axis that is in view
    this.to = Math.max(report.timeline.length, 1);
  }

  /** @param {number} place */
  xOf(place) {
    return LANE_LEFT + clamp((place - this.from) / (this.to - this.from), 0, 1) * this.width;
  }

  /** @param {number} x */
  placeAt(x) {
    return this.from + clamp((x - LANE_LEFT) / this.width, 0, 1) * (this.to - this.from);
  }

  /** @param {number} y */
  laneAt(y) {
    return clamp(Math.floor((y - RULER_HEIGHT) / this.laneHeight), 0, this.lanes.length - 1);
  }

  /** @param {number} lane */
  laneName(lane) {
    const {cpu} = this.lanes[lane];
    return cpu < 0 ? 'any CPU' : `CPU ${cpu}`;
  }

  /** @param {string} property */
  useColour(property) {
    this.pen.fillStyle = this.pen.strokeStyle = this.style.getPropertyValue(property);
  }

  /** @param {number} chosen The thread that stands out, or ALL_THREADS */
  draw(chosen) {
    const {element, pen} = this;
    element.width = element.clientWidth * devicePixelRatio;
    element.height = element.clientHeight * devicePixelRatio;
    this.width = element.clientWidth - LANE_LEFT;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11px ${this.style.fontFamily}`;
    pen.textBaseline = 'middle';
    this.drawRuler();
    this.lanes.forEach((_, lane) => this.drawLane(lane, chosen));
  }

  drawRuler() {
    const least = Math.max((this.to - this.from) * TICK_SPACING / this.width, 1);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => power * factor >= least) || 10);
    for (let tick = Math.ceil(this.from / step); tick * step <= this.to; tick++) {
      const x = Math.round(this.xOf(tick * step));
      const label = tick ? scaled(tick * step, this.units, 12) : '0';
      this.useColour('--line');
      this.pen.fillRect(x, 2, 1, RULER_HEIGHT - 2);
      this.useColour('--muted');
      if (x + 5 + this.pen.measureText(label).width <= LANE_LEFT + this.width)
        this.pen.fillText(label, x + 5, 9);
    }
  }

  /**
   * @param {number} lane
   * @param {number} start
   * @param {number} end
   * @returns {[x: number, y: number, width: number, height: number]}
   */
  boxOf(lane, start, end) {
    const left = Math.min(Math.round(this.xOf(start)), LANE_LEFT + this.width - 1);
    const width = Math.max(Math.round(this.xOf(end)) - left, 1);
    return [left, RULER_HEIGHT + lane * this.laneHeight + 2, width, this.laneHeight - 4];
  }

  /**
   * @param {number} lane
   * @param {number} chosen
   */
  drawLane(lane, chosen) {
    const {pen} = this;
    const isInView = (/** @type {Span} */ [start, end]) => end >= this.from && start <= this.to;
    this.useColour('--muted');
    pen.fillText(this.laneName(lane), 0, RULER_HEIGHT + (lane + 0.5) * this.laneHeight);
    this.useColour('--sunken');
    pen.fillRect(...this.boxOf(lane, this.from, this.to));

    for (const [start, end, count, own, thread] of this.lanes[lane].spans.filter(isInView)) {
      const isDimmed = chosen !== ALL_THREADS && thread !== chosen;
      pen.globalAlpha = (isDimmed ? 0.22 : 1) * (own < count ? 0.6 : 1);
      this.useColour(threadColour(thread));
      pen.fillRect(...this.boxOf(lane, start, end));
    }
    pen.globalAlpha = 1;
    this.useColour('--bad');
    for (const [start, end] of this.lanes[lane].gaps.filter(isInView))
      this.drawGap(...this.boxOf(lane, start, end));
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} width
   * @param {number} height
   */
  drawGap(x, y, width, height) {
    const {pen} = this;
    pen.fillRect(x, y, 1, height);
    pen.beginPath();
    pen.moveTo(x - GAP_MARK, y - 2);
    pen.lineTo(x + width + GAP_MARK, y - 2);
    pen.lineTo(x + width / 2, y + GAP_MARK + 1);
    pen.fill();
  }

  /**
   * @param {number} lane
   * @param {number} start
   * @param {number} end
   */
  outline(lane, start, end) {
    this.useColour('--text');
    this.pen.lineWidth = 2;
    this.pen.strokeRect(...this.boxOf(lane, start, end));
  }
}
