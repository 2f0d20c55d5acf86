// Reads from a failed check's output what it says is missing.
import { stripVTControlCharacters } from 'node:util';

export type Language = 'node' | 'python' | 'ruby' | 'php' | 'elixir';

export interface Complaint {
  /** `all`: the package manager itself says that nothing, or not everything, is installed. */
  kind: 'program' | 'package' | 'all';
  /** Null where the wording does not tell. */
  language: Language | null;
  name: string;
}

const WORDINGS: [RegExp, Complaint['kind'], Language | null][] = [
  [/(?:^|sh: |\d: |make\S*: )([\w.-]+): (?:[Cc]ommand )?not found/gm, 'program', null],
  [/^(?:env|make\S*): '?([\w.-]+)'?: No such file/gm, 'program', null],
  [/(?:[Cc]ommand not found: |Failed to spawn: `)([\w.-]+)/g, 'program', null],
  [/(?:Command|Script not found|Couldn't find a script named) "([\w.-]+)"/g, 'program', 'node'],
  [/missing packages and no YES option: \["([\w.-]+)/g, 'program', 'node'],
  [/This is not the (tsc) command/g, 'program', 'node'],
  [/node_modules\/\.bin\/([\w.-]+)'?: (?:No such file|not found)/g, 'program', 'node'],
  [/Cannot find module '[^']*node_modules\/\.bin\/([\w.-]+)/g, 'program', 'node'],
  [/Cannot find module '[^']*node_modules\/((?:@[\w.-]+\/)?\w[\w.-]*)/g, 'package', 'node'],
  [
    /(?:Cannot find (?:module|package)|Can't resolve|Could not resolve|Failed to resolve import) ['"]((?:@[\w.-]+\/)?\w[\w.-]*)['"/]/g,
    'package',
    'node',
  ],
  [/Cannot find type definition file for '([\w.-]+)/g, 'package', 'node'],
  [/(node_modules) (?:missing, did you mean to install|state file)/g, 'all', 'node'],
  // A dotted name is not matched: its top-level package was found, so it is installed.
  [/No module named '?(\w+)(?![\w.])/g, 'package', 'python'],
  [/\b(?:venv|env)\/bin\/([\w.-]+): (?:No such file|not found)/g, 'program', 'python'],
  [/(\.?venv)\/bin\/(?:activate|python[\d.]*|pip3?): (?:No such file|not found)/g, 'all', 'python'],
  [/cannot load such file -- ([\w-]+)/g, 'package', 'ruby'],
  [
    /Could not find (?:gem ')?([\w-]+?)(?:-\d|[ ']).*in (?:locally installed gems|any of the)/g,
    'all',
    'ruby',
  ],
  [
    /(vendor\/(?:autoload\.php|bin\/[\w.-]+))\)?: (?:[Ff]ailed to open|No such file|not found)/g,
    'all',
    'php',
  ],
  [/(?:Failed opening required|Could not open input file:) \S*(vendor\/[\w./-]+)/g, 'all', 'php'],
  [/^\* (\w+) .*\n\s+the dependency is not available/gm, 'all', 'elixir'],
];

export function complaintsIn(output: string): Complaint[] {
  const text = stripVTControlCharacters(output);
  return WORDINGS.flatMap(([wording, kind, language]) =>
    [...text.matchAll(wording)].map(([, name = '']) => ({ kind, language, name })),
  );
}
