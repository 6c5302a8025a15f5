// The manual's pages, for tests that run or check what they say.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { program, root } from './deployment.mjs';

export const manualPage = name => fs.readFileSync(path.join(root, 'docs', name), 'utf8');

/** The text of a page's fenced examples in one language. */
export const examplesIn = (name, language) => [...manualPage(name).matchAll(new RegExp('```' + language + '\\n(.*?)```', 'gs'))].map(([, text]) => text);

/** Runs commands as a reader would type them, up to the first that fails. Gives their output. */
export function typeIn(folder, script) {
  const env = { ...process.env, PROGRAM: path.resolve(program) };
  return execFileSync('bash', ['-ec', `postern() { "$PROGRAM" "$@"; }\n${script}`], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
}
