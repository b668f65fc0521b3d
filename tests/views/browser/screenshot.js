// screenshot.js REPORT.html PICTURE.png: makes the README's picture, docs/html-report.png.
'use strict';

const {withPage} = require('./browser.js');

const WIDTH = 1200;
const SCALE = 1.5;
const MARGIN = 12;

const [report, picture] = process.argv.slice(2);
withPage(report, async page => {
  await page.resize(WIDTH, 2000, SCALE);
  const {bottom} = await page.box('section[aria-labelledby=flame-title]');
  await page.resize(WIDTH, Math.floor(bottom) + MARGIN, SCALE);
  await page.screenshot(picture);
});
