// scenes.js SCENE FILE.html: uses a report as a person would. test_html.c makes the files.
'use strict';

const assert = require('assert').strict;
const {withPage} = require('./browser.js');
const {threads} = require('../../../test-data/demo/expected.json');

const grouped = number => number.toLocaleString('en-US');
const numbers = texts => texts.map(text => Number(text.replace(/[,·]/g, '')));
const sum = values => values.reduce((total, value) => total + value, 0);
const percent = (part, whole) => `${(100 * part / whole).toFixed(1)}%`;

const total = sum(threads.map(thread => thread.instructions));
const checksum = threads.find(thread => thread.comm === 'checksum');
const sorter = threads.find(thread => thread.comm === 'sort-lines');

async function shareOfGraph(page, name) {
  return (await page.box('.frame', name)).width / (await page.box('#flame')).width;
}

function assertNear(actual, expected) {
  assert.ok(Math.abs(actual - expected) < 0.002, `${actual} is not near ${expected}`);
}

async function readSummary(page) {
  assert.deepEqual((await page.texts('#figures dd')).slice(0, 2), [grouped(total), '4']);
  assert.match(await page.text('#losses'), /Nothing was lost/);
  assert.deepEqual(await page.texts('.thread .name'),
    ['All threads', 'count-words', 'checksum', 'sort-lines', 'textstat']);
}

async function zoomFlameGraph(page) {
  const {crc32} = checksum.functions;
  assertNear(await shareOfGraph(page, 'crc32'), crc32 / total);
  await page.click('.thread .name', 'checksum');
  assert.equal(await page.text('.frame.root'), `checksum ${checksum.tid}`);
  assertNear(await shareOfGraph(page, 'crc32'), crc32 / checksum.instructions);

  await page.click('.frame', 'crc32');
  assertNear(await shareOfGraph(page, 'crc32'), 1);
  assert.ok(!(await page.texts('.frame')).includes('adler32'));
  await page.press('ArrowUp');
  assert.equal(await page.text('.frame:focus'), 'checksum_thread');
  await page.press('Escape');
  assertNear(await shareOfGraph(page, 'crc32'), crc32 / checksum.instructions);
  await page.click('.thread .name', 'All threads');
}

async function searchFlameGraph(page) {
  await page.press('/', ...'ADLER');
  assert.deepEqual(await page.texts('.frame.match'), ['adler32']);
  assert.equal(await page.text('#matches'),
    `1 frame found, with ${percent(checksum.functions.adler32, total)} of the instructions`);
  await page.press('Enter');
  assertNear(await shareOfGraph(page, 'adler32'), 1);
  await page.click('#flame-reset');
  assertNear(await shareOfGraph(page, 'adler32'), checksum.functions.adler32 / total);
}

async function zoomTimeline(page) {
  const picture = () => page.run(() => document.getElementById('timeline').toDataURL());
  const {x, bottom, width} = await page.box('#timeline');
  const onLastCpu = share => ({x: x + width * share, y: bottom - 15});
  const whole = await picture();
  await page.drag(onLastCpu(0.3), onLastCpu(0.4));
  assert.notEqual(await picture(), whole);
  await page.click('#timeline-reset');
  assert.equal(await picture(), whole);

  // The first thing that ran on the first CPU is the main thread.
  await page.run(() => document.getElementById('timeline').focus());
  await page.press('ArrowUp', 'Enter');
  assert.match(await page.text('#timeline-status'), /^textstat 4100 · CPU 0 at 0 ns/);
  assert.equal(await page.text('.frame.root'), 'textstat 4100');
}

async function sortFunctions(page) {
  const names = () => page.texts('#function-rows .name');
  const entries = async () => numbers(await page.texts('#function-rows td:nth-child(5)'));
  assert.equal(sum(numbers(await page.texts('#function-rows td:nth-child(4)'))), total);
  assert.equal((await names())[0], 'adler32');
  await page.click('th button', 'Function');
  assert.deepEqual(await names(), (await names()).sort());
  await page.click('th button', 'Entries');
  assert.deepEqual(await entries(), (await entries()).sort((a, b) => b - a));
  await page.click('th button', 'Entries');
  assert.deepEqual(await entries(), (await entries()).sort((a, b) => a - b));
  await page.click('#filter');
  await page.press(...'compare_l');
  assert.deepEqual(await names(), ['compare_lines']);
}

async function openCode(page) {
  await page.click('#function-rows button', 'compare_lines');
  assert.equal(await page.text('dialog[open] h2'), 'compare_lines');
  assert.equal(sum(numbers(await page.texts('#code .meter'))), sorter.functions.compare_lines);
  assert.match(await page.text('#code .source'), /^textstat\.c:\d+\S/);
  assert.match(await page.text('#code-rows'), /\d taken, [\d,]+ not/);
  await page.press('Escape');
  assert.equal(await page.text('dialog[open]'), undefined);
}

async function readHostileNames(page) {
  const symbol = '</script><img src=x onerror=f()>"\'&';
  const comm = '<!--<i>\\x1b\\xff&lt;';
  await page.click('.thread .name', comm);
  assert.deepEqual(await page.texts('.frame'), [`${comm} 7`, symbol]);
  await page.click('.frame', symbol);
  assert.equal(await page.text('#flame-status b'), symbol);
  await page.press('c');
  assert.equal(await page.text('dialog[open] h2'), symbol);
  assert.deepEqual(await page.texts('#function-rows .name'), [symbol]);
  assert.deepEqual(await page.texts('img, i'), []);
}

async function readGaps(page) {
  assert.match(await page.text('#losses.lossy h2'), /^1 gap:/);
  assert.match(await page.text('#gaps'), /^1 overflow/);
  assert.match(await page.text('#axis'), /counts instructions/);
}

const SCENES = {
  demo: [readSummary, zoomFlameGraph, searchFlameGraph, zoomTimeline, sortFunctions, openCode],
  hostile: [readGaps, readHostileNames],
};

const [scene, file] = process.argv.slice(2);
withPage(file, async page => {
  for (const step of SCENES[scene])
    await step(page);
  assert.deepEqual(page.complaints, []);
  assert.equal(page.requests.length, 1, `more than the file was fetched: ${page.requests}`);
});
