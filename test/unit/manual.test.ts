import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { Command } from 'commander';
import MarkdownIt from 'markdown-it';
import { readShell } from '../../controller/domain/rules/shell';
import { parseSettings } from '../../controller/config/settings/parse';

const ROOT = path.resolve(__dirname, '../..');
const PAGES = ['README.md', ...readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`)].filter(
  (name) => name.endsWith('.md'),
);
const read = (file: string) => readFileSync(path.join(ROOT, file), 'utf8');
const tokensOf = (page: string) => new MarkdownIt().parse(read(page), {});
const fencesIn = (page: string, languages: string[]) =>
  tokensOf(page).flatMap(({ type, info, content }) =>
    type === 'fence' && languages.includes(info) ? content : [],
  );

/** The CLI's commands by their words, such as `team create`. They parse, and do nothing. */
function loadProgram() {
  const program = new Command('genie').enablePositionalOptions();
  const folder = path.join(ROOT, 'cli/commands');
  for (const file of readdirSync(folder))
    createRequire(__filename)(path.join(folder, file)).register(program, {});
  const commands = new Map<string, Command>();
  const visit = (command: Command, words: string[]) => {
    command.exitOverride().configureOutput({ writeErr() {} });
    if (command.commands.length === 0)
      commands.set(
        words.join(' '),
        command.action(() => undefined),
      );
    for (const child of command.commands) visit(child, [...words, child.name()]);
  };
  visit(program, []);
  return { program, commands };
}

describe('the manual', () => {
  it('has every command in docs/cli.md, with exactly its flags', () => {
    const { commands } = loadProgram();
    const documented = new Map<string, Set<string>>();
    for (const table of read('docs/cli.md').match(/(^\|.*\n)+/gm)!) {
      const [[heading], , ...rows] = table
        .trim()
        .split('\n')
        .map((row) => row.split(/(?<!\\)\|/).slice(1));
      const owner = /Flag of `(.+)`/.exec(heading)?.[1];
      for (const [first, second] of owner || heading.trim() === 'Command' ? rows : []) {
        const names = owner ? [owner] : first.match(/(?<=(^ |, )`)[a-z]+( [a-z]+(?=[ `]))?/g)!;
        const flags = (owner ? first : second).match(/(?<=`)--?[a-z][a-z-]*/g) ?? [];
        for (const name of names) documented.set(name, new Set([...(documented.get(name) ?? []), ...flags]));
      }
    }
    const flagsOf = ({ options }: Command) =>
      options.flatMap(({ short, long, hidden }) =>
        hidden || long === '--json' ? [] : [short ?? [], long!].flat(),
      );
    assert.deepEqual(
      Object.fromEntries([...documented].map(([name, flags]) => [name, [...flags].sort()])),
      Object.fromEntries([...commands].map(([name, command]) => [name, flagsOf(command).sort()])),
    );
  });

  it('shows only command lines that the CLI takes', async () => {
    const lines = PAGES.flatMap((page) => fencesIn(page, ['sh', 'console']))
      .flatMap((fence) => fence.match(/(?<=^(\$ )?)genie .*/gm) ?? [])
      .map((line) => readShell(line.replace(/<([a-z]+)>/g, '$1')).commands[0].map(String));
    assert.ok(lines.length > 30);
    for (const [, ...args] of lines) {
      const { program } = loadProgram();
      await assert.doesNotReject(program.parseAsync(args, { from: 'user' }), args.join(' '));
    }
  });

  it('shows only settings that are read without a warning', () => {
    const examples = PAGES.flatMap((page) => fencesIn(page, ['jsonc']));
    assert.ok(examples.length > 3);
    for (const text of examples) assert.deepEqual(parseSettings(text, 'example', 'user').warnings, []);
  });

  it("names the packages by today's version", () => {
    const named = PAGES.flatMap((page) => read(page).match(/(?<=genie-teams-)[\d.]+(?=\.(vsix|tgz))/g) ?? []);
    assert.deepEqual([...new Set(named)], [JSON.parse(read('package.json')).version]);
  });

  it('explains every error code', () => {
    const codes = read('protocol/errors.ts').match(/(?<=\| ')\w+/g)!;
    const page = read('docs/troubleshooting.md');
    assert.deepEqual(
      codes.filter((code) => !page.includes(`\`${code}\``)),
      [],
    );
  });

  it('links to every page from the README', () => {
    assert.deepEqual(
      PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`)),
      [],
    );
  });

  it('has no link to a file or heading that is not there', () => {
    const anchorsOf = (page: string) =>
      tokensOf(page).flatMap(({ type }, index, all) =>
        type === 'heading_open'
          ? all[index + 1].content
              .toLowerCase()
              .replace(/[^\w -]/g, '')
              .replaceAll(' ', '-')
          : [],
      );
    const broken = PAGES.flatMap((page) =>
      tokensOf(page)
        .flatMap(({ children }) => children ?? [])
        .flatMap((token) => token.attrGet('href') ?? token.attrGet('src') ?? [])
        .map(String)
        .filter((link) => {
          const [file, anchor] = link.split('#');
          const target = file ? path.join(path.dirname(page), file) : page;
          if (link.startsWith('https:')) return false;
          return !existsSync(path.join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
        })
        .map((link) => `${page}: ${link}`),
    );
    assert.deepEqual(broken, []);
  });
});
