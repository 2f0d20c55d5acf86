import path from 'node:path';
import { patchedFiles } from './patch';
import {
  CHANGING,
  CHECKING,
  COPYING,
  GIT_CHANGING,
  GIT_NAMING,
  GIT_READING,
  gitParts,
  hasFlag,
  isInterpreter,
  isOption,
  NAMING,
  PATCHING,
  programOf,
  READING,
  SEARCHING,
} from './programs';
import type { Run } from './trace';

/** The words of a run that name files, by what it does to them. */
export interface FileOperands {
  reads?: string[];
  edits?: string[];
  /** Nothing is known about the program, so it may change these. */
  mayEdit?: string[];
  /** Scripts and other texts, whose paths it may read or change. */
  code?: string[];
  /** Whether it reads all that is in a folder among `reads`. */
  readsFolders?: boolean;
  /** If these are folders, it may change all that is in them. */
  editedFolders?: string[];
}

const MESSAGE_OPTION = /^(-[a-z]*m|--message|--title|--body|--grep|--author|--format|--pretty|-S|-G)$/;
const FILTER_OPTION = /^(--exclude(-dir)?|--ignore(-pattern)?)$/;
const OUTPUT_OPTION = /^(-o|--out|--output|--out-?[fF]ile|--output-file)$/;
const WRITING_OPTION = /^(--fix|--write|--in-place|--inplace|--update|--auto-?correct|-[wuaA]$)/;
const CODE_OPTION = /^(-[a-zA-Z]*[ceEpr]|--eval|--print)$/;
/** These subcommands run the tests or the checks in the files that they name. */
const CHECK = /^(test|t|vet|check|lint|typecheck)(:|$)/;

export function fileOperands({ words, args, texts, isWrapper }: Run): FileOperands {
  const program = programOf(words);
  const operands = args.filter((word) => !isOption(word));
  if (program === 'git') return ofGit(args, texts);
  if (NAMING.has(program)) return {};
  if (isWrapper) return { reads: pathsIn(args), edits: valuesOf(args, OUTPUT_OPTION) };
  if (PATCHING.has(program)) return { edits: [...args, ...texts].flatMap(patchedFiles) };
  if (CHANGING.has(program))
    return {
      edits: operands,
      editedFolders: hasFlag(args, 'rR') || args.includes('--recursive') ? operands : [],
    };
  if (COPYING.has(program)) return ofCopy(program, without(args, FILTER_OPTION));
  if (SEARCHING.has(program)) return ofSearch(program, args);
  if (READING.has(program))
    return { reads: pathsIn(args), edits: valuesOf(args, OUTPUT_OPTION), readsFolders: program === 'diff' };
  if (program === 'gh') return { reads: pathsIn(without(args, MESSAGE_OPTION)) };

  const given = without(args, FILTER_OPTION);
  const code = isInterpreter(program) ? valuesOf(given, CODE_OPTION) : [];
  const rest = given.filter((word) => !code.includes(word));
  const files = pathsIn(rest);
  const prose = [...code, ...rest.filter((word) => /[\s("']/.test(word)), ...texts];
  if (/^(perl|ruby)$/.test(program) && args.some((word) => /^-[\dlnpaw]*i/.test(word)))
    return { reads: files, edits: files, code };
  const edits = [...valuesOf(args, OUTPUT_OPTION), ...(program === 'dd' ? valuesOf(args, /^of$/) : [])];
  const unchanged = onlyRead(program, rest, code.length > 0);
  const mayEdit = files.filter((file) => !unchanged.includes(file));
  return { reads: files, edits, mayEdit, code: prose, readsFolders: /^(tar|zip)$/.test(program) };
}

/** What a checker checks, and the script that an interpreter runs. */
function onlyRead(program: string, args: string[], hasCode: boolean): string[] {
  const operands = args.filter((word) => !isOption(word));
  const verb = operands[operands[0] === 'run' ? 1 : 0] ?? '';
  const checks =
    CHECKING.has(program) || CHECK.test(verb) || args.some((word) => /^--(test|check)$/.test(word));
  if (checks) return args.some((word) => WRITING_OPTION.test(word)) ? [] : pathsIn(args);
  return (isInterpreter(program) && !hasCode) || program === 'json.tool' ? operands.slice(0, 1) : [];
}

function ofGit(args: string[], texts: string[]): FileOperands {
  const { verb, after } = gitParts(args);
  const given = without(after, MESSAGE_OPTION).filter((word) => !/^:([!^]|\(exclude)/.test(word));
  const files = pathsIn(given);
  if (verb === 'grep') return ofSearch(verb, given);
  if (GIT_NAMING.has(verb)) return {};
  if (GIT_READING.has(verb)) return { reads: files, edits: valuesOf(given, /^--output$/) };
  if (!GIT_CHANGING.has(verb)) return { reads: files, mayEdit: files, code: [...args, ...texts] };
  const changesIndexOnly =
    verb === 'reset' ||
    (given.some((word) => /^--(cached|staged)$/.test(word)) && !given.includes('--worktree'));
  if (changesIndexOnly) return {};
  // `git checkout .` and its like would be doubted under every rule.
  const edits = files.filter((file) => path.normalize(file) !== '.');
  return { reads: verb === 'mv' ? files : [], edits, editedFolders: edits };
}

function ofCopy(program: string, args: string[]): FileOperands {
  const operands = args.filter((word) => !isOption(word));
  const target = valuesOf(args, /^(-t|--target-directory)$/)[0] ?? operands.at(-1) ?? '';
  const sources = operands.filter((word) => word !== target);
  // With a slash after its source, rsync copies only what is in it.
  const copies = sources.map((source) =>
    program === 'rsync' && source.endsWith('/') ? target : path.join(target, path.basename(source)),
  );
  // A link is another name for its source.
  const editedFolders = program === 'mv' || program === 'ln' ? [...sources, ...copies] : copies;
  const edits = [target, ...copies, ...(program === 'mv' ? sources : [])];
  return { reads: sources, readsFolders: true, edits, editedFolders };
}

function ofSearch(program: string, args: string[]): FileOperands {
  const isGrep = /grep$|^[ra]g$/.test(program);
  const patterns = program.endsWith('q') ? [] : valuesOf(args, /^(-[a-zA-Z]*e|--regexp|--expression)$/);
  const patternFiles = valuesOf(args, /^(-f|--file)$/);
  const rest = without(without(args, FILTER_OPTION), isGrep ? /^(-[ABCmtTg]|--glob|--include)$/ : /^-[Fv]$/);
  const operands = rest.filter(
    (word) => !isOption(word) && (isGrep || word !== '') && !patterns.includes(word),
  );
  const named = operands.slice(patterns.length + patternFiles.length > 0 ? 0 : 1);
  const reads = [...named, ...(isGrep ? valuesOf(args, /^(-g|--glob|--include)$/) : [])];
  const isInPlace = !isGrep && (hasFlag(args, 'i') || args.some((word) => /^--in-?place/.test(word)));
  const script = patterns.length > 0 ? patterns : operands.slice(0, 1);
  // In awk, a script can open files itself.
  const code = program.endsWith('awk') ? script.filter((text) => /[<>]\s*"/.test(text)) : [];
  return { reads, edits: isInPlace ? named : [], code, readsFolders: isGrep };
}

/** Each word that may be a path, and the paths in words such as `--in=file`, `HEAD:file` and `@file`. */
function pathsIn(args: string[]): string[] {
  return args.flatMap((word) => {
    if (/^(?!file:)[a-z][\w+.-]*:\/\//.test(word)) return [];
    const inner = /\s/.test(word) ? undefined : /^.*[=:@](.+)$/.exec(word)?.[1];
    return [...(isOption(word) || word === '' ? [] : [word]), ...(inner ? [inner] : [])];
  });
}

/** The values that follow these options, as the next word or after `=`. */
function valuesOf(args: string[], option: RegExp): string[] {
  return args.flatMap((word, at) => {
    const [name = '', ...value] = word.split('=');
    if (!option.test(name)) return [];
    return value.length > 0 ? value.join('=') : (args[at + 1] ?? []);
  });
}

function without(args: string[], option: RegExp): string[] {
  return args.filter(
    (word, at) => !option.test(word.split('=')[0] ?? '') && !option.test(args[at - 1] ?? ''),
  );
}
