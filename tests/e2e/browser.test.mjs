// The demo in real Chromium. With SCREENSHOTS set to a folder, each page is saved there.
import assert from 'node:assert/strict';
import { it } from 'node:test';
import { lookAt, openBrowser } from './support/browser.mjs';
import { MemoryProvider, connectClient, v2 } from './support/clients.mjs';
import { Deployment } from './support/deployment.mjs';
import { listen } from './support/ports.mjs';

const SCREENS = {
  desktop: { viewport: { width: 1180, height: 760 } },
  phone: { viewport: { width: 375, height: 700 }, colorScheme: 'dark', isMobile: true },
};

for (const [screen, options] of Object.entries(SCREENS)) {
  it(`a newcomer approves, tries a tool and disconnects on a ${screen}`, async t => {
    const server = await new Deployment(t).serve(['demo', 'shop']);
    const { page, problems } = await openBrowser(t, options);
    const look = name => lookAt(page, `${name}-${screen}`);

    // Real callbacks hop onward, and a content policy applies to every hop.
    const last = await listen(t, (request, response) => response.end('Connected'));
    const callback = await listen(t, (request, response) => response.writeHead(302, { location: last + request.url }).end());
    const approve = async url => {
      await page.goto(url.href);
      await look('sign-in');
      await page.fill('[name=access_key]', server.output.match(/clerk +(pst_\w+)/)[1]);
      await page.getByRole('button', { name: 'Sign in' }).click();
      await page.getByText('query_customer').waitFor();
      await look('consent');
      await page.getByRole('button', { name: 'Approve' }).click();
      await page.waitForURL(`${last}/**`);
      return new URL(page.url()).searchParams;
    };
    const client = await connectClient(v2, server.url, new MemoryProvider(approve, { name: 'Desk assistant', redirectUrl: `${callback}/callback` }));
    t.after(() => client.close());
    const { rows } = (await client.callTool({ name: 'query_customer', arguments: { limit: 10 } })).structuredContent;

    await page.goto(server.origin);
    await page.getByRole('link', { name: 'query_customer' }).click();
    await page.getByRole('button', { name: 'Run' }).click();
    await page.locator('tbody').waitFor();
    assert.deepEqual(await page.locator('tbody td:nth-child(2)').allTextContents(), rows.map(row => row.Name));
    await look('try');

    await page.getByRole('link', { name: 'Connect' }).click();
    await page.getByText('Desk assistant').waitFor();
    await look('connect');
    await page.getByRole('button', { name: 'Disconnect' }).click();
    await page.getByText('No assistant is connected').waitFor();
    await page.getByRole('button', { name: 'Sign out' }).click();
    await page.locator('[name=access_key]').waitFor();
    assert.deepEqual(problems, []);
  });
}
