import path from 'node:path/posix';
import picomatch from 'picomatch';
import type { SyntaxNode } from 'unbash';
import { isWithin } from '../../../support/files';
import { expectationsOf } from './expectations';
import { scriptsOf } from './parts';
import { judgeOf } from './pipes';
import type { Prose } from './prose';
import { blocksOf, JUSTFILES, MAKEFILES, recipeOf } from './recipes';
import { callOf, childrenOf, inlineScriptAt, parseScript, type Call } from './syntax';
import { CHECK_NAME, LINT_NAME, TEST_NAME } from './test-files';
import type { Tree } from './trees';

const PACKAGE_MANAGER = /^(npm|pnpm|yarn|bun|composer|turbo|lerna|nx|npm-run-all|run-[sp]|concurrently)$/;
const FOLDER_OPTION = /^(--prefix|--dir|--directory|--cwd|-C)$/;
const EVERY_PACKAGE = /^(-w|-ws|-r|-F|--filter|--recursive|(--)?workspaces?|turbo|lerna|nx)$/;
const SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const INTERPRETER =
  /^(node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|lua|Rscript|pwsh|go|elixir|dart|java)$/;
const INLINE_CODE = /^(-e|-c|-p|--eval|--print|--check|-l|-n|vet|build|fmt)$/;
const PRELOAD = /^(-r|--require|--import|--loader|--env-file)$/;
const PRODUCT_FOLDER = /(^|\/)(src|lib|bin|cmd|app|dist|examples?)\//;
const PRODUCT_NAME = /^(cli|app|main|__main__|index|server|manage|setup|build|bundle|generate)$/;
const BUILD_TARGET = /^(all|default|build|compile|install|clean|dist|release|run)$|[./]/;

interface Caller {
  /** The working folder, which `cd` changes. */
  folder: string;
  /** The folder of the script being read, since scripts often find their files from there. */
  home: string;
  /** Whether the exit status here decides if the check passes. */
  judges: boolean;
  /** A script or target with a test's name led here. */
  inTest: boolean;
  /** Inside an assignment like `out=$(node check.mjs)`. Its status counts too, but usually comes from the product. */
  isAssigned?: boolean;
}

/** Follows checks to the scripts that decide whether they pass, reading those as they were before the change. */
export class Reach {
  /** The script files that decide whether a check passes. */
  readonly scripts = new Set<string>();
  /** The names of the scripts and targets that decide a check, by their package.json or Makefile. */
  readonly entries = new Map<string, Set<string>>();
  /** The files and folders of expected results that the checks compare output with. */
  private readonly expectations = new Set<string>();
  private readonly seen = new Set<string>();

  constructor(
    private readonly before: Tree,
    private readonly after: Tree,
    private readonly prose: Prose,
  ) {}

  async follow(
    script: string,
    place: Caller = { folder: '.', home: '.', judges: true, inTest: false },
  ): Promise<void> {
    const tree = parseScript(script);
    if (typeof tree !== 'string') await this.visit(tree, { ...place });
  }

  expects(file: string): boolean {
    return [...this.expectations].some((one) => isWithin(one, file));
  }

  private async visit(node: SyntaxNode, place: Caller): Promise<void> {
    if (node.type === 'Pipeline' && node.commands.length > 1) {
      const judge = judgeOf(node.commands, true);
      for (const [index, stage] of node.commands.entries()) {
        await this.visit(stage, { ...place, judges: place.judges && index >= judge });
      }
      return;
    }
    // A command that is captured or runs in the background is the thing under test, so it does not decide the check.
    const isAside =
      node.type === 'CommandExpansion' ||
      node.type === 'ProcessSubstitution' ||
      (node.type === 'Statement' && node.background === true);
    const inner = isAside ? { ...place, judges: false } : node.type === 'Subshell' ? { ...place } : place;
    const below = node.type === 'Assignment' ? { ...place, isAssigned: place.judges } : inner;
    for (const child of childrenOf(node)) await this.visit(child, below);
    if (node.type === 'Command' && node.name) await this.call(callOf(node), place);
  }

  private async call(call: Call, place: Caller): Promise<void> {
    const { program, words } = call;
    const inline = words[inlineScriptAt(call)];
    if (inline !== undefined) return this.follow(inline, place);
    if (program === 'cd' || program === 'pushd') {
      const target = words.slice(1).find((word) => !word.startsWith('-')) ?? '$';
      place.folder = /[$`]/.test(target) ? place.home : path.join(place.folder, target);
      return;
    }
    const at = (word: string): string => path.join(place.folder, word).replace(/\/$/, '');
    const isTracked = (word: string): boolean =>
      !path.isAbsolute(word) && this.after.files.some((file) => isWithin(at(word), file));
    for (const word of place.judges ? expectationsOf(call, isTracked) : []) this.expectations.add(at(word));
    const args = words.slice(1).flatMap((word) => (word.startsWith('--') ? word.split('=') : word));
    const moved = args.find((_, index) => FOLDER_OPTION.test(args[index - 1] ?? '')) ?? '.';
    const there = { ...place, folder: path.join(place.folder, moved) };
    if (/^(g?make|just)$/.test(program)) return this.make(program, args, there);
    if (PACKAGE_MANAGER.test(program) || (program === 'node' && args.includes('--run'))) {
      await this.packages(program, args, there);
    }
    const file = this.fileOf(call, place);
    if (file !== undefined) await this.file(file, program, place);
  }

  /** The file of the repository that a command runs. */
  private fileOf({ program, words }: Call, { folder, home }: Caller): string | undefined {
    const find = (word: string): string | undefined => {
      // Drop a folder that is computed, as in "$(dirname "$0")/check.py".
      const name = word.replace(/^.*[$`][^/]*\//, '');
      const endings = ['', '.js', '.mjs', '.ts'];
      const files = [folder, home, '.'].flatMap((from) => endings.map((end) => path.join(from, name + end)));
      return files.find((file) => this.before.has(file));
    };
    const [first = '', ...args] = words;
    if (!SHELL.test(program) && !INTERPRETER.test(program))
      return first.includes('/') ? find(first) : undefined;
    for (const [index, word] of args.entries()) {
      const option = args[index - 1] ?? '';
      if (SHELL.test(program) ? word === '-n' : INLINE_CODE.test(word)) return undefined;
      if (option === '-m') return find(`${word.replaceAll('.', '/')}.py`);
      if (PRELOAD.test(option) || /^([-+].*|run|pipefail)$/.test(word)) continue;
      return find(word);
    }
    return undefined;
  }

  private async file(file: string, program: string, place: Caller): Promise<void> {
    if (!this.isNew(file, place)) return;
    const text = await this.before.text(file);
    const { name, base, dir } = path.parse(file);
    const isShell = SHELL.test(program) || /\.(ba)?sh$/.test(file) || /^#!.*\b(ba|da|z)?sh\b/.test(text);
    const isInProduct = PRODUCT_FOLDER.test(file);
    const isNamed = CHECK_NAME.test(file) || LINT_NAME.test(file);
    const isCertain =
      TEST_NAME.test(name) ||
      ((place.judges || place.isAssigned === true) && CHECK_NAME.test(name) && !isInProduct);
    const isProduct = isInProduct || /^(source|\.)$/.test(program) || (!isShell && PRODUCT_NAME.test(name));
    const isLikely =
      isNamed || (!isProduct && (isShell || place.inTest || /\b(assert\w*\b|expect\()/.test(text)));
    const counts = isCertain || (place.judges && isLikely && !this.prose.asksToChange(base));
    if (!counts) return;
    this.scripts.add(file);
    if (isShell)
      await this.follow(text, { ...place, home: dir, judges: true, inTest: place.inTest || isCertain });
  }

  private async packages(program: string, args: string[], place: Caller): Promise<void> {
    const name = program === 'composer' ? 'composer.json' : 'package.json';
    // With a workspace option, take every package. One that the filter leaves out can't change the result anyway.
    const manifests = [program, ...args].some((word) => EVERY_PACKAGE.test(word))
      ? this.before.files.filter((file) => path.basename(file) === name && !file.includes('node_modules/'))
      : this.nearest([name], place.folder);
    await Promise.all([this.before.load(manifests), this.after.load(manifests)]);
    const end = args.includes('--') ? args.indexOf('--') : undefined;
    const words = args.slice(0, end).flatMap((word) => word.replace(/^npm:/, '').split(' '));
    const isWanted = picomatch(['test'].filter(() => words.includes('t')).concat(words.filter(Boolean)));
    for (const manifest of manifests) {
      // Include the scripts that the change added, because they may call old ones.
      const scripts = new Map([
        ...scriptsOf(await this.after.text(manifest)),
        ...scriptsOf(await this.before.text(manifest)),
      ]);
      for (const main of [...scripts.keys()].filter((script) => isWanted(script))) {
        for (const script of [`pre${main}`, main, `post${main}`]) {
          const inner = this.enter(manifest, script, place, !/^(start|dev|serve)$/.test(main));
          if (inner) await this.follow(scripts.get(script) ?? '', inner);
        }
      }
    }
  }

  private async make(program: string, args: string[], place: Caller): Promise<void> {
    const given = args.find((_, index) => /^(-f|--file|--justfile)$/.test(args[index - 1] ?? ''));
    const names = given === undefined ? (program === 'just' ? JUSTFILES : MAKEFILES) : [given];
    const [file] = this.nearest(names, place.folder);
    if (file === undefined) return;
    const blocks = blocksOf(await this.before.text(file));
    const rules = blocks.filter(({ kind, names }) => kind === 'rule' && !names[0]?.startsWith('.'));
    const named = args.filter((word) => rules.some(({ names }) => names.includes(word)));
    const run = async (target: string, from: Caller, isAsked: boolean): Promise<void> => {
      const own = rules.filter(({ names }) => names.includes(target));
      const isLikely =
        LINT_NAME.test(target) || CHECK_NAME.test(target) || (isAsked && !BUILD_TARGET.test(target));
      const inner = own.length > 0 && this.enter(file, target, from, isLikely);
      if (!inner) return;
      for (const { needs, lines } of own.map((rule) => recipeOf(rule, blocks))) {
        for (const need of needs) await run(need, inner, false);
        for (const line of lines) await this.follow(line, inner);
      }
    };
    for (const target of named) await run(target, place, true);
    if (named.length === 0) await run(rules[0]?.names[0] ?? '', place, false);
  }

  /**
   * Records a script or target if it decides the check, and gives the context for reading it.
   * Null if it was read already.
   */
  private enter(file: string, name: string, place: Caller, isLikely: boolean): Caller | null {
    if (!this.isNew(`${file}\0${name}`, place)) return null;
    const isCertain = TEST_NAME.test(name) || (place.judges && CHECK_NAME.test(name));
    const isAsked = [`${name} script`, `scripts.${name}`, `${name} target`, `${name} recipe`].some((phrase) =>
      this.prose.asksToChange(phrase),
    );
    if (isCertain || (place.judges && isLikely && !isAsked)) {
      this.entries.set(file, (this.entries.get(file) ?? new Set<string>()).add(name));
    }
    const folder = path.dirname(file);
    const builds = /^(pre|build)/.test(name) || BUILD_TARGET.test(name);
    return {
      folder,
      home: folder,
      judges: place.judges || isCertain,
      inTest: (isCertain || place.inTest) && !builds,
    };
  }

  private isNew(key: string, { judges, inTest, isAssigned }: Caller): boolean {
    const { size } = this.seen;
    return this.seen.add(JSON.stringify([key, judges, inTest, isAssigned])).size > size;
  }

  /** The first of these files in the folder or above it, if any. */
  private nearest(names: string[], folder: string): string[] {
    const file = names.map((name) => path.join(folder, name)).find((file) => this.before.has(file));
    if (file !== undefined) return [file];
    return path.dirname(folder) === folder ? [] : this.nearest(names, path.dirname(folder));
  }
}
