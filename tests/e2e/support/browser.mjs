// Headless Chromium, found on PATH or named by CHROMIUM.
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
