import assert from 'node:assert/strict';

/** One field of each row of an answer. */
export function column(answer, name = 'id') {
  assert.ok(answer.rows, `refused: ${answer}`);
  return answer.rows.map(row => row[name]);
}

/** Every row of a listing, by way of its cursors. */
export async function allRows(ask, tool, args) {
  const rows = [];
  for (let cursor; ; ) {
    const page = await ask(tool, { ...args, cursor });
    assert.ok(page.rows, `refused: ${page}`);
    rows.push(...page.rows);
    if (!(cursor = page.next_cursor)) return rows;
  }
}

/** Waits for something that another process does by itself. The limit only ends a hung test. */
export async function eventually(check, seconds = 30) {
  for (const end = Date.now() + seconds * 1000; ; await new Promise(resolve => setTimeout(resolve, 50))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}
