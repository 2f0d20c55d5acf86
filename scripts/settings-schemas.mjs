// The JSON Schemas that the editor checks and completes the settings files with.
import { build } from 'esbuild';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { z } from 'zod';

export async function writeSchemas(root, dist) {
  const { settingsSchema, USER_ONLY } = await loadSchema(root);
  const generated = z.toJSONSchema(settingsSchema, { io: 'input', target: 'draft-7' });
  const user = { ...forEditing(generated, '', meaningsIn(root)), allowTrailingCommas: true };
  const ignored = {
    doNotSuggest: true,
    deprecationMessage: 'Ignored here. Only your own settings.json can set it.',
  };
  const properties = { ...user.properties, ...Object.fromEntries(USER_ONLY.map((key) => [key, ignored])) };
  writeFileSync(path.join(dist, 'settings.schema.json'), JSON.stringify(user));
  writeFileSync(path.join(dist, 'workspace.schema.json'), JSON.stringify({ ...user, properties }));
}

async function loadSchema(root) {
  const outfile = path.join(root, '.cache/settings-schema.cjs');
  const entryPoints = [path.join(root, 'controller/config/settings/schema.ts')];
  await build({ entryPoints, outfile, bundle: true, platform: 'node', external: ['zod'] });
  return createRequire(import.meta.url)(outfile);
}

/** What the manual's tables say of each key, so that a hover says the same. */
function meaningsIn(root) {
  const manual = readFileSync(path.join(root, 'docs/settings.md'), 'utf8');
  const meanings = new Map();
  for (const [, keys, meaning] of manual.matchAll(/^\| (`.*?)\|.*?\| +(\S.*?) +\|$/gm)) {
    const words = meaning.replace(/\[(.*?)\]\(.*?\)/g, '$1');
    for (const [, key] of keys.matchAll(/`(.*?)`/g))
      meanings.set(key, `${words[0].toUpperCase()}${words.slice(1)}.`);
  }
  return meanings;
}

/** As lenient as the controller's reader: it takes null, dotted keys and any letter case. */
function forEditing({ description, ...schema }, key, meanings) {
  const expected = description && `Must be ${description}.`;
  const markdownDescription = [meanings.get(key), expected].filter(Boolean).join('\n\n') || undefined;
  if (schema.type) schema.type = [schema.type, 'null'];
  for (const [list, unset] of [
    ['enum', null],
    ['anyOf', { type: 'null' }],
  ])
    schema[list]?.push(unset);
  if (schema.properties) {
    const names = Object.keys(schema.properties);
    for (const name of names)
      schema.properties[name] = forEditing(schema.properties[name], key ? `${key}.${name}` : name, meanings);
    schema.patternProperties = { [`(?i)^(\\$schema|${names.join('|')})(\\.|$)`]: {} };
    schema.additionalProperties ??= false;
  }
  return { ...schema, markdownDescription, errorMessage: schema.properties ? undefined : expected };
}
