// Drives a headless Chromium with real mouse and key events, over its DevTools pipe.
'use strict';

const {spawn} = require('child_process');
const {once} = require('events');
const fs = require('fs');
const os = require('os');
const path = require('path');
const {pathToFileURL} = require('url');

const CHROMIUM = process.env.CHROMIUM || 'chromium';
const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--disable-dev-shm-usage',
  '--hide-scrollbars', '--remote-debugging-pipe',
  ...process.getuid() === 0 ? ['--no-sandbox'] : [], // it refuses to start as root otherwise
];
const KEY_CODES = {Enter: 13, Escape: 27, ArrowUp: 38};
const PATIENCE_MS = 300000; // only a hang takes this long

/** The DevTools protocol: JSON messages, each ended by a NUL. */
class Connection {
  constructor(profile) {
    this.process = spawn(CHROMIUM, [...FLAGS, `--user-data-dir=${profile}`],
      {stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe'], timeout: PATIENCE_MS});
    this.calls = [];
    this.onEvent = () => {};
    const [, , errors, requests, replies] = this.process.stdio;
    let log = '';
    let unread = '';
    errors.on('data', text => { log += text; });
    requests.on('error', error => { log += error; });
    replies.setEncoding('utf8').on('data', text => {
      const messages = (unread + text).split('\0');
      unread = messages.pop();
      messages.forEach(message => this.take(JSON.parse(message)));
    });
    this.ended = once(this.process, 'close').then(() => log);
  }

  take({id, result, error, method, params}) {
    if (method)
      this.onEvent(method, params);
    else if (error)
      this.calls[id].reject(new Error(error.message));
    else
      this.calls[id].resolve(result);
  }

  call(method, params = {}, sessionId = undefined) {
    const id = this.calls.length;
    this.process.stdio[3].write(`${JSON.stringify({id, method, params, sessionId})}\0`);
    return new Promise((resolve, reject) => this.calls.push({resolve, reject}));
  }
}

class Page {
  constructor(connection, sessionId) {
    this.call = (method, params) => connection.call(method, params, sessionId);
    this.requests = [];
    this.complaints = []; // exceptions, dialogs, and whatever else reaches the console
    connection.onEvent = (method, params) => {
      if (method === 'Network.requestWillBeSent')
        this.requests.push(params.request.url);
      else if (method === 'Page.loadEventFired')
        this.onLoad();
      else if (/exceptionThrown|consoleAPICalled|entryAdded|DialogOpening/.test(method))
        this.complaints.push(JSON.stringify(params));
    };
  }

  async open(file) {
    for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
      await this.call(`${domain}.enable`);
    await this.resize(1280, 900);
    const loaded = new Promise(resolve => { this.onLoad = resolve; });
    await this.call('Page.navigate', {url: pathToFileURL(file).href});
    await loaded;
  }

  resize(width, height, deviceScaleFactor = 1) {
    return this.call('Emulation.setDeviceMetricsOverride',
      {width, height, deviceScaleFactor, mobile: false});
  }

  /** Runs a function in the page. Its arguments and its result go as JSON. */
  async run(action, ...values) {
    const {result, exceptionDetails} = await this.call('Runtime.evaluate',
      {expression: `(${action})(...${JSON.stringify(values)})`, returnByValue: true,
        awaitPromise: true});
    if (exceptionDetails)
      throw new Error(result.description);
    return result.value;
  }

  texts(selector) {
    return this.run(query =>
      [...document.querySelectorAll(query)].map(element => element.textContent), selector);
  }

  async text(selector) {
    return (await this.texts(selector))[0];
  }

  /** Scrolls to the first element that matches, and has @text if that is given. */
  box(selector, text = null) {
    return this.run((query, wanted) => {
      const element = [...document.querySelectorAll(query)]
        .find(e => wanted === null || e.textContent === wanted);
      if (!element)
        throw new Error(`no ${query} has the text ${wanted}`);
      element.scrollIntoView({block: 'nearest'});
      return element.getBoundingClientRect().toJSON();
    }, selector, text);
  }

  async drag(from, to) {
    const steps = [['Moved', from], ['Pressed', from], ['Moved', to], ['Released', to]];
    for (const [index, [type, point]] of steps.entries()) {
      await this.call('Input.dispatchMouseEvent',
        {type: `mouse${type}`, ...point, button: index ? 'left' : 'none', clickCount: 1});
    }
  }

  async click(selector, text) {
    const {x, y, width, height} = await this.box(selector, text);
    const middle = {x: x + width / 2, y: y + height / 2};
    await this.drag(middle, middle);
  }

  /** Each key is a character, or one of KEY_CODES. */
  async press(...keys) {
    for (const key of keys) {
      const facts = {key, windowsVirtualKeyCode: KEY_CODES[key]};
      const text = key in KEY_CODES ? '' : key;
      await this.call('Input.dispatchKeyEvent', {type: 'keyDown', text, ...facts});
      await this.call('Input.dispatchKeyEvent', {type: 'keyUp', ...facts});
    }
  }

  async screenshot(file) {
    await this.run(() =>
      new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
    fs.writeFileSync(file, (await this.call('Page.captureScreenshot')).data, 'base64');
  }
}

async function visit(connection, file, action) {
  const {targetId} = await connection.call('Target.createTarget', {url: 'about:blank'});
  const {sessionId} = await connection.call('Target.attachToTarget', {targetId, flatten: true});
  const page = new Page(connection, sessionId);
  await page.open(file);
  await action(page);
}

/** Opens a file in a browser of its own, and calls @action with the Page. */
async function withPage(file, action) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), 'etmscope-chromium-'));
  const connection = new Connection(profile);
  const failure = connection.ended.then(log => { throw new Error(`Chromium ended:\n${log}`); });
  try {
    await Promise.race([visit(connection, file, action), failure]);
  } finally {
    connection.call('Browser.close');
    await connection.ended;
    fs.rmSync(profile, {recursive: true, maxRetries: 5});
  }
}

module.exports = {withPage};
