// The JSON Schema of postern.jsonc, as an editor would use it.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import vm from 'node:vm';
import Ajv from 'ajv';

/** JSON with comments and trailing commas is an expression of JavaScript. */
export const parseConfig = text => vm.runInThisContext(`(${text}\n)`);

/** Gives a function from a config to the schema's complaints about it. */
export function checkerOf(schema) {
  const ajv = new Ajv({ allErrors: true, allowUnionTypes: true, keywords: ['allowComments', 'allowTrailingCommas'] });
  const validate = ajv.compile(schema);
  return config => (validate(config) ? [] : validate.errors.map(error => `${error.instancePath} ${error.message}`));
}

/** Checks a deployment's config against the file that its "$schema" names. */
export function assertFitsItsSchema(deployment) {
  const config = parseConfig(fs.readFileSync(deployment.path('postern.jsonc'), 'utf8'));
  const schema = JSON.parse(fs.readFileSync(path.join(deployment.folder, config.$schema)));
  assert.deepEqual(checkerOf(schema)(config), []);
}
