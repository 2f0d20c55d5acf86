// Follows a shell command without running it, to find all that it may start. It serves deny rules only:
// what it can't know stays open in the words, and nothing is ever allowed on its account.
import path from 'node:path';
import {
  forEachChild,
  type Assignment,
  type Command,
  type For,
  type Redirection,
  type SyntaxNode,
  type Word,
} from 'unbash';
import { expand, textOf, UNKNOWN, WORD_BREAK, type Lookup } from './expansion';
import type { Place } from './place';
import { isOption, programOf } from './programs';
import { parseShell } from './shell';
import { unwrap } from './wrappers';

/** One start of a program. */
export interface Run {
  words: string[];
  /** Its arguments, without the commands in them that are runs of their own. */
  args: string[];
  /** It starts those commands and does nothing else. */
  isWrapper: boolean;
  /** Its input, the variables that are set for it, and the files that it names if this command wrote them. */
  texts: string[];
  /** Where it may start. */
  folders: string[];
}

export interface Trace {
  runs: Run[];
  redirects: { writes: boolean; file: string; folders: string[] }[];
  /** Texts that may come back in a word that is not known, such as the values of variables. */
  values: { text: string; folders: string[] }[];
}

/** What a subshell copies. */
interface Scope {
  folders: string[];
  formerFolders: string[];
  variables: Map<string, string>;
  /** `$1` and those after it, if they are known. */
  parameters?: string[] | undefined;
}

interface Step {
  scope: Scope;
  input: string;
  /** It may be skipped or repeated. */
  isConditional: boolean;
  /** What follows runs only if this succeeds. */
  isRequired: boolean;
  depth: number;
}

const MAX_DEPTH = 8;
const MAX_RUNS = 2000;
const MAX_TURNS = 16;
const MAX_FOLDERS = 8;
const MAX_TEXT = 1 << 20;

export function traceShell(source: string, cwd: string, place: Place): Trace {
  const tracer = new Tracer(place);
  const scope = { folders: [cwd], formerFolders: [cwd], variables: new Map([['HOME', place.home]]) };
  tracer.script(source, { scope, input: '', isConditional: false, isRequired: false, depth: 0 });
  tracer.finish();
  return tracer.trace;
}

/** Each method that visits returns what that part prints. */
class Tracer {
  readonly trace: Trace = { runs: [], redirects: [], values: [] };
  private readonly written = new Map<string, string>();
  private readonly functions = new Map<string, SyntaxNode>();
  private readonly uncalled = new Map<SyntaxNode, Step>();

  constructor(private readonly place: Place) {}

  script(source: string, step: Step): string {
    const script = step.depth > MAX_DEPTH ? null : parseShell(source);
    if (!script || script.errors?.length) this.unreadable(source, step);
    return script ? this.children(script, { ...step, depth: step.depth + 1 }) : UNKNOWN;
  }

  /** A function that is not seen to be called may still be, as by `trap`, and then its variables are not known. */
  finish(): void {
    for (const [body, step] of this.uncalled) {
      const scope = { ...step.scope, variables: new Map<string, string>(), parameters: undefined };
      this.visit(body, { ...step, scope, input: UNKNOWN });
    }
  }

  private call(body: SyntaxNode, args: string[], step: Step): string {
    if (step.depth > MAX_DEPTH) throw new Error('The functions are nested too deeply to follow.');
    this.uncalled.delete(body);
    const { scope } = step;
    const outer = scope.parameters;
    scope.parameters = args;
    const output = this.visit(body, { ...step, depth: step.depth + 1 });
    scope.parameters = outer;
    return output;
  }

  private unreadable(source: string, { scope: { folders } }: Step): void {
    this.trace.runs.push({ words: [UNKNOWN], args: [], isWrapper: false, texts: [source], folders });
  }

  private visit(node: SyntaxNode, step: Step): string {
    if (this.trace.runs.length > MAX_RUNS) throw new Error('The command is too long to follow.');
    switch (node.type) {
      case 'Command':
        return this.command(node, step);
      case 'Redirected':
        return this.redirected(node.redirects, step, (input) => this.visit(node.command, { ...step, input }));
      case 'Pipeline':
        if (node.commands.length === 1) return this.children(node, step);
        return node.commands.reduce(
          (input, part) => this.visit(part, { ...subshell(step), input }),
          step.input,
        );
      case 'AndOr':
        return node.commands
          .map((part, at) =>
            this.visit(part, {
              ...step,
              isConditional: step.isConditional || node.operators[at - 1] === '||',
              isRequired: node.operators[at] === '&&',
            }),
          )
          .join('');
      case 'Subshell':
        return this.children(node, subshell(step));
      case 'Function':
        this.functions.set(node.name.value, node.body);
        this.uncalled.set(node.body, subshell(step));
        return '';
      case 'For':
        return this.loop(node, step);
      case 'If':
      case 'Case':
      case 'While':
      case 'Select':
      case 'ArithmeticFor':
        return this.children(node, { ...step, isConditional: true, isRequired: false }) && UNKNOWN;
      case 'Script':
        if (node.errors?.length) this.unreadable('', step);
        return this.children(node, step);
      default:
        return this.children(node, node.type === 'CommandExpansion' ? subshell(step) : step);
    }
  }

  private children(node: SyntaxNode, step: Step): string {
    let output = '';
    forEachChild(node, (child) => {
      output += this.visit(child, step);
    });
    return bounded(output);
  }

  private loop({ name, wordlist, body }: For, step: Step): string {
    const values = wordlist?.flatMap((word) => this.words(word, step)) ?? [UNKNOWN];
    for (const text of values) this.trace.values.push({ text, folders: step.scope.folders });
    const turns = values.length > MAX_TURNS || values.length === 0 ? [UNKNOWN] : values;
    const outputs = turns.map((value) => {
      step.scope.variables.set(name.value, value);
      return this.visit(body, { ...step, isConditional: true, isRequired: false });
    });
    return bounded(outputs.join(''));
  }

  private command(node: Command, step: Step): string {
    const assignments = node.prefix.filter((part) => part.type === 'Assignment');
    const words = [...(node.name ? [node.name] : []), ...node.args].flatMap((word) =>
      word.type === 'Word' ? this.words(word, step) : [`${word.name}=${this.assign(word, step)}`],
    );
    // Before a command, an assignment holds for that command alone.
    const own = node.name && assignments.length > 0 ? subshell(step) : step;
    const settings = assignments.map((assignment) => this.assign(assignment, own));
    return this.redirected(node.redirects, step, (input) => {
      if (words.length === 0) return input;
      const output = this.run(words, settings, { ...own, input });
      const body = this.functions.get(words[0] ?? '');
      // It counts as a program too, since the function may have been defined only in a branch or a subshell.
      return body ? this.call(body, words.slice(1), { ...own, input }) : output;
    });
  }

  private assign({ name, value, append, index }: Assignment, step: Step): string {
    const { variables, folders } = step.scope;
    const texts = (value.type === 'Word' ? [value] : value.elements).map((word) => this.text(word, step));
    if (index) this.text(index, step);
    const text = texts.join(' ');
    this.trace.values.push({ text, folders });
    const mayKeepOther = step.isConditional && (variables.get(name) ?? text) !== text;
    variables.set(name, mayKeepOther || append || index || value.type !== 'Word' ? UNKNOWN : text);
    return text;
  }

  private redirected(redirects: readonly Redirection[], step: Step, body: (input: string) => string): string {
    const { folders } = step.scope;
    let input = step.input;
    const outputs: string[] = [];
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') {
        const { parts, text } = redirect.body;
        input = parts ? textOf(parts, this.lookup(step)) : text;
      } else if (redirect.type === 'HereString' && redirect.target) {
        input = this.text(redirect.target, step);
        this.trace.values.push({ text: input, folders });
      } else if (redirect.target) {
        const file = this.words(redirect.target, step).join(' ');
        if (redirect.operator.endsWith('&') && /^(\d|-)$/.test(file)) continue;
        if (redirect.operator.startsWith('<')) input = this.contentOf(file, step) ?? UNKNOWN;
        if (redirect.operator.startsWith('<')) this.trace.redirects.push({ writes: false, file, folders });
        if (redirect.operator !== '<') outputs.push(file);
      }
    }
    const output = body(input);
    for (const file of outputs) {
      this.trace.redirects.push({ writes: true, file, folders });
      this.write(file, output, step);
    }
    return output;
  }

  private run(words: string[], settings: string[], step: Step): string {
    const { args, commands = [], script, parameters, scriptFile } = unwrap(words);
    const program = programOf(words);
    const file = scriptFile ?? (words[0]?.includes('/') ? words[0] : undefined);
    const source = script ?? (file === '-' ? step.input || UNKNOWN : file && this.contentOf(file, step));
    const isShellCode = source !== undefined && !/^#!.*(node|python|ruby|perl)/.test(source);
    const isWrapper = isShellCode || commands.length > 0;
    const named = words.flatMap((word) => this.contentOf(word, step) ?? []);
    const folders = [...step.scope.folders, ...foldersIn(args, step.scope.folders, this.place)];
    this.trace.runs.push({ words, args, isWrapper, texts: [step.input, ...settings, ...named], folders });
    if (!isWrapper) return this.effectOf(program, args, step);

    const sharesScope = ['eval', 'source', '.', 'command', 'builtin'].includes(program);
    const inner = sharesScope ? step : subshell(step);
    if (!sharesScope) inner.scope.folders = folders.slice(0, MAX_FOLDERS);
    if (!sharesScope) inner.scope.parameters = parameters?.slice(1);
    for (const text of parameters ?? []) this.trace.values.push({ text, folders });
    if (isShellCode) return this.script(source, { ...inner, input: file === '-' ? '' : step.input });
    const given = [...settings, ...args.filter((word) => /^\w+=/.test(word))];
    const outputs = commands.map((command) => this.run(command, given, inner));
    return program === 'find' || program === 'xargs' ? UNKNOWN : outputs.join('');
  }

  /** Does what the program does to the scope and to files, and returns what it prints. */
  private effectOf(program: string, args: string[], step: Step): string {
    const { scope, input } = step;
    const operands = args.filter((word) => !isOption(word));
    switch (program) {
      case 'cd':
      case 'pushd':
      case 'popd':
        this.changeFolder(program === 'popd' ? '-' : (operands[0] ?? '~'), step);
        return '';
      case 'read':
      case 'unset':
      case 'mapfile':
        for (const name of operands) scope.variables.delete(name);
        return '';
      case 'shift':
        scope.parameters = step.isConditional || args.length > 0 ? undefined : scope.parameters?.slice(1);
        return '';
      case 'set':
        if (args.includes('--')) scope.parameters = undefined;
        return '';
      case 'export':
        return '';
      case 'dirname':
        return path.dirname(operands[0] ?? UNKNOWN).replace(/^\.$/, UNKNOWN);
      case 'pwd':
        return only(scope.folders);
      case 'mktemp':
        return `/tmp/tmp.${UNKNOWN}`;
      case 'which':
      case 'command':
        return `${UNKNOWN}/${operands[0] ?? ''}`;
      case 'echo':
        return `${args
          .slice(/^-[neE]+$/.test(args[0] ?? '') ? 1 : 0)
          .join(' ')
          .replaceAll('\\n', '\n')}\n`;
      case 'printf':
        return printed(args);
      case 'cat':
        return bounded(operands.map((file) => this.contentOf(file, step) ?? UNKNOWN).join('') || input);
      case 'tee':
        for (const file of operands) this.write(file, input, step);
        return input;
      default:
        if (program === 'git' && args.join(' ') === 'rev-parse --show-toplevel') return this.place.roots[0];
        // A filter may pass its input on.
        return input === '' || input === UNKNOWN ? UNKNOWN : `${UNKNOWN}\n${input}`;
    }
  }

  private changeFolder(target: string, { scope, isConditional, isRequired }: Step): void {
    const before = scope.folders;
    const after = target === '-' ? scope.formerFolders : resolveIn(before, target, this.place);
    const isThere = (folder: string): boolean => this.place.disk.list(folder) !== null;
    const isSure = !isConditional && (isRequired || after.every(isThere));
    scope.formerFolders = before;
    scope.folders = [...new Set(isSure ? after : [...after, ...before])].slice(0, MAX_FOLDERS);
  }

  private write(file: string, text: string, { scope }: Step): void {
    if (file === '/dev/null') return;
    for (const key of resolveIn(scope.folders, file, this.place))
      this.written.set(key, bounded((this.written.get(key) ?? '') + text));
  }

  private contentOf(file: string, { scope }: Step): string | undefined {
    if (this.written.size === 0) return undefined;
    const key = resolveIn(scope.folders, file, this.place).find((name) => this.written.has(name));
    return key === undefined ? undefined : this.written.get(key);
  }

  private words(word: Word, step: Step): string[] {
    return expand(word, this.lookup(step));
  }

  private text({ parts, value }: Word, step: Step): string {
    return parts ? bounded(textOf(parts, this.lookup(step))).replaceAll(WORD_BREAK, ' ') : value;
  }

  private lookup(step: Step): Lookup {
    return (part) => {
      const { variables, parameters, folders } = step.scope;
      const name = /^\$(\w+|@)$|^\$\{(\w+|@)\}$/.exec(part.text)?.slice(1).join('');
      if (name === 'PWD') return only(folders);
      if (name === '@') return parameters?.join(WORD_BREAK) ?? UNKNOWN;
      if (name !== undefined) return variables.get(name) ?? parameters?.[Number(name) - 1] ?? UNKNOWN;
      if (part.type === 'ParameterExpansion' && part.operation?.type === 'Default')
        this.trace.values.push({ text: part.operation.operand.value, folders });
      const output = this.children(part, subshell(step));
      if (part.type === 'CommandExpansion') return output.replace(/\n+$/, '');
      if (part.type !== 'ProcessSubstitution') return UNKNOWN;
      const file = `/dev/fd/${this.written.size}`;
      this.written.set(file, output);
      return file;
    };
  }
}

export function resolveIn(folders: string[], file: string, { home }: Place): string[] {
  return folders.map((folder) => path.resolve(folder, file.replace(/^~(?=\/|$)/, home)));
}

/** The folders that options such as `git -C` send a program to. */
function foldersIn(args: string[], folders: string[], place: Place): string[] {
  return args.flatMap((word, at) => {
    const match = /^(?:-C|--cwd|--chdir|--dir|--directory|--prefix)(?:=(.+))?$/.exec(word);
    return match ? resolveIn(folders, match[1] ?? args[at + 1] ?? '', place) : [];
  });
}

function printed([format = '', ...args]: string[]): string {
  const text = format.replaceAll('\\n', '\n');
  if (!text.includes('%')) return text;
  if (/^%s\n?$/.test(text)) return args.map((word) => word + text.slice(2)).join('');
  return [UNKNOWN, text, ...args].join(' ');
}

function subshell(step: Step): Step {
  return {
    ...step,
    scope: { ...step.scope, variables: new Map(step.scope.variables) },
    isConditional: false,
  };
}

function only([first = UNKNOWN, ...others]: string[]): string {
  return others.length === 0 ? first : UNKNOWN;
}

/** A text that doubles at each step would soon fill the memory. */
function bounded(text: string): string {
  return text.length > MAX_TEXT ? UNKNOWN : text;
}
