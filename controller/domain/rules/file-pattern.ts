import path from 'node:path';
import picomatch from 'picomatch';
import { isWithin } from '../../support/files';

export interface FilePattern {
  covers(file: string): boolean;
  /** The deepest folder that holds all that it covers. */
  base: string;
}

/** As in .gitignore: a bare name matches at any depth, and a folder covers what is in it. */
export function filePattern(pattern: string, root: string, home: string): FilePattern {
  const [, anchor = '', rest = ''] = /^(\/\/|~\/|\.\/|\/)?(.*?)\/?$/s.exec(pattern) ?? [];
  const start = { '//': '/', '~/': home }[anchor] ?? root;
  if (rest === '' || rest === '.') return { base: start, covers: (file) => isWithin(start, file) };
  const glob = anchor === '' && !rest.includes('/') ? `**/${rest}` : rest;
  const matches = picomatch([glob, `${glob}/**`], { dot: true, nonegate: true });
  return {
    base: path.join(start, picomatch.scan(glob).base),
    covers: (file) => isWithin(start, file) && matches(path.relative(start, file)),
  };
}
