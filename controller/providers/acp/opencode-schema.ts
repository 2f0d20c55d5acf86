// OpenCode writes a `$schema` line into each file of settings that has none. In a checkout, that would be committed.
import path from 'node:path';
import { readIfReadable } from '../../support/files';

const NAMES = ['opencode.json', 'opencode.jsonc'].flatMap((name) => [name, `.opencode/${name}`]);
const ADDED = '{\n  "$schema": "https://opencode.ai/config.json",';

function settingsFrom(folder: string): string[] {
  const above = path.dirname(folder);
  return [...NAMES.map((name) => path.join(folder, name)), ...(above === folder ? [] : settingsFrom(above))];
}

/** Lines for a plugin, which is loaded after the settings, that take it out again. They need `fs`. */
export function schemaRemoval(cwd: string): string {
  const starts = settingsFrom(cwd).flatMap((file) => {
    const text = readIfReadable(file);
    const start = /^\s*\{/.exec(text)?.[0];
    return start === undefined || text.includes('"$schema"') ? [] : [[file, start]];
  });
  return `for (const [file, start] of ${JSON.stringify(starts)}) {
    const text = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : '';
    if (text.startsWith(${JSON.stringify(ADDED)})) fs.writeFileSync(file, start + text.slice(${ADDED.length}));
  }`;
}
