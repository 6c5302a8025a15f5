// A host of the MCP Apps extension: the official AppBridge in Chromium, over a real v2 client.
import assert from 'node:assert/strict';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { openBrowser } from './browser.mjs';
import { listen } from './ports.mjs';

// What the extension's specification has a host apply to a view that asks for nothing.
const DEFAULT_POLICY = "default-src 'none'; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; media-src 'self' data:; connect-src 'none'";

let bundle;

/**
 * Connects a host page to `server` with `bearer`. `options` are those of a browser page. Gives
 * { page, problems, draw }. `draw(tool, args, hostContext)` calls the tool, shows its view, and
 * gives { result, view }: the tool's result and the view's frame. In the page, the bridge is
 * `window.host.bridge`.
 */
export async function openHost(context, server, bearer, options = {}) {
  bundle ??= build({ entryPoints: [fileURLToPath(new URL('view-host.mjs', import.meta.url))], bundle: true, write: false, logLevel: 'error' });
  const [{ outputFiles }, { page, problems }] = await Promise.all([bundle, openBrowser(context, { viewport: { width: 860, height: 700 }, ...options })]);
  page.on('pageerror', error => problems.push(error.message));
  const origin = await listen(context, (request, response) => response.writeHead(200, { 'content-type': 'text/html' }).end('<!doctype html><body style="margin: 0">'));
  await page.goto(origin);
  await page.addScriptTag({ content: outputFiles[0].text });
  await page.evaluate(([url, token]) => window.host.connect(url, token), [server.url, bearer]);

  const draw = async (tool, args = {}, hostContext = {}) => {
    const result = await page.evaluate(call => window.host.show(call), { tool, args, hostContext: { theme: 'light', ...hostContext }, policy: DEFAULT_POLICY });
    return { result, view: await drawnView(page) };
  };
  return { page, problems, draw };
}

/** The frame of the view in `page`, once it has drawn its answer and been given the height for it. */
export async function drawnView(page) {
  const view = await (await page.waitForSelector('iframe')).contentFrame();
  await view.waitForSelector('main:not([aria-busy])');
  await view.waitForFunction(() => !document.querySelector('.plots:empty') && Math.abs(document.body.offsetHeight - window.innerHeight) <= 1);
  assert.ok(await view.evaluate(() => document.documentElement.scrollWidth <= window.innerWidth), 'the view is wider than its frame');
  return view;
}

/**
 * What a person reads in a view: { title, notices, panels }. A panel has `title`, `kind`, and
 * `figures` by label, `rows` of cells (a chart's too), `events`, or the words of its `blank`.
 */
export function readView(view) {
  return view.evaluate(() => {
    const all = (node, selector) => [...node.querySelectorAll(selector)];
    const texts = (node, selector) => all(node, selector).map(one => one.textContent);
    const panels = all(document, '.panel').map(panel => {
      const [[title], [blank], kind] = [texts(panel, 'h2'), texts(panel, '.blank'), panel.className.match(/is-(\w+)/)[1]];
      if (blank) return { title, kind, blank };
      if (kind === 'figures') return { title, kind, figures: Object.fromEntries(all(panel, 'dl > div').map(figure => texts(figure, 'dt, dd'))) };
      if (kind === 'timeline') return { title, kind, events: all(panel, 'li').map(event => texts(event, 'bdi')) };
      return { title, kind, rows: all(panel, 'tbody tr').map(row => texts(row, 'td')) };
    });
    return { title: texts(document, 'h1')[0], notices: texts(document, '.notice'), panels };
  });
}

/** Saves a picture of the page as NAME.png, if SCREENSHOTS names a folder. */
export async function photograph(page, name) {
  if (!process.env.SCREENSHOTS) return;
  // A frame of another origin paints only the part of it that is in the window.
  const size = page.viewportSize();
  await page.setViewportSize({ ...size, height: await page.evaluate(() => document.body.scrollHeight) });
  await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  await page.setViewportSize(size);
}
