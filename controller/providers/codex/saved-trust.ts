import { readFileSync } from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { parse } from 'smol-toml';
import { rewrite, type SavedTrust } from '../saved-trust';
import { parseLayer, tableAt } from '../settings-file';
import { readConfig } from './layers';
import { codexHome } from './user-config';

/** What may hold the setting: its table with nothing else in it, its line, or its place in an inline table. */
const SPELLINGS = [
  /(?:^\r?\n)?^\[projects\..*\][ \t]*\r?\n[ \t]*trust_level *= *["']trusted["'][ \t]*(?:\r?\n|$)/gm,
  /^[ \t]*trust_level *= *["']trusted["'][ \t]*(?:\r?\n|$)/gm,
  /trust_level *= *["']trusted["'] *,?/g,
];

export const savedTrust: SavedTrust = {
  fileOf: (cwd, env) => path.resolve(cwd, codexHome(env), 'config.toml'),

  trusts: (file, folder) => tableAt(readConfig(file).values, 'projects', folder).trust_level === 'trusted',

  // The text is cut, so that comments and layout stay. Nothing is awaited, which leaves Codex next to no time to write.
  remove(file, folder) {
    const { values, problem } = readConfig(file);
    if (problem !== undefined) throw new Error(problem);
    if (tableAt(values, 'projects', folder).trust_level !== 'trusted') return;
    const text = readFileSync(file, 'utf8');
    const wanted = withoutTrust(text, folder).rest;
    const cuts = SPELLINGS.flatMap((spelling) => [...text.matchAll(spelling)]).map(
      ({ index, 0: match }) => text.slice(0, index) + text.slice(index + match.length),
    );
    const cut = cuts.find((one) =>
      isDeepStrictEqual(withoutTrust(one, folder), { level: undefined, rest: wanted }),
    );
    if (cut === undefined) throw new Error('its trust_level is written in a way that genie does not know.');
    rewrite(file, cut);
  },
};

/** A configuration's trust in the folder, apart from all else that it says. */
function withoutTrust(text: string, folder: string): { level: unknown; rest: unknown } {
  const { values, problem } = parseLayer('', () => parse(text.replace(/^\ufeff/, '')));
  const otherProjects = Object.entries(tableAt(values, 'projects')).filter(([name]) => name !== folder);
  const { trust_level: level, ...project } = tableAt(values, 'projects', folder);
  return { level, rest: { problem, values: { ...values, projects: otherProjects }, project } };
}
