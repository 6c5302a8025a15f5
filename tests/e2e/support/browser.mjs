// Headless Chromium, found on PATH or named by CHROMIUM.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { chromium } from 'playwright-core';

/** A page in a browser that closes with the test. `problems` collects what its console reports. */
export async function openBrowser(context, options = {}) {
  const executablePath = process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium'], { encoding: 'utf8' }).trim();
  const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'] });
  context.after(() => browser.close());
  const page = await browser.newPage(options);
  const problems = [];
  page.on('console', message => message.type() === 'error' && problems.push(message.text()));
  return { page, problems };
}

/** Checks that the page fits its screen, and saves a picture of it if SCREENSHOTS names a folder. */
export async function lookAt(page, name) {
  assert.ok(await page.evaluate(width => document.documentElement.scrollWidth <= width, page.viewportSize().width), `${name} is wider than the screen`);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
}
