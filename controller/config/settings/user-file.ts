import { applyEdits, createScanner, findNodeAtLocation, modify, parseTree, type Node } from 'jsonc-parser';
import { existsSync, readFileSync } from 'node:fs';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxOpening } from '../../../protocol/sandbox';
import { replaceFile } from '../../support/files';
import { readUserSettings } from './reader';

const FORMAT = { formattingOptions: { insertSpaces: true, tabSize: 2 } };

/** The user's own allow rules for that repository or, without one, for all. */
export function allowRulesOf(paths: GeniePaths, workspace: string | undefined): string[] {
  const { permissions, repositories } = readUserSettings(paths).settings;
  return workspace === undefined ? permissions.allow : (repositories[workspace]?.allow ?? []);
}

export function addAllowRules(paths: GeniePaths, rules: string[], workspace: string | undefined): void {
  const known = allowRulesOf(paths, workspace);
  const addRule = (text: string, rule: string): string => appended(text, allowListOf(workspace), rule);
  edit(paths, (text) => rules.filter((rule) => !known.includes(rule)).reduce(addRule, text));
}

export function removeAllowRules(paths: GeniePaths, rules: string[], workspace: string | undefined): void {
  const removeNext = (text: string): string => {
    const root = parseTree(text);
    const node = root && findNodeAtLocation(root, pathAsWritten(root, allowListOf(workspace)));
    const entry = node?.children?.find(({ value }) => rules.includes(String(value).trim()));
    return entry ? removeNext(withoutEntry(text, entry)) : text;
  };
  edit(paths, removeNext);
}

/** Not `modify`, which takes the comments beside an entry with it. */
function withoutEntry(text: string, entry: Node): string {
  const entries = entry.parent?.children ?? [];
  const commaAfter = (node: Node | undefined): number[] => {
    if (!node) return [];
    const scanner = createScanner(text, true);
    scanner.setPosition(node.offset + node.length);
    scanner.scan();
    return text[scanner.getTokenOffset()] === ',' ? [scanner.getTokenOffset()] : [];
  };
  const [comma] = [...commaAfter(entry), ...commaAfter(entries[entries.indexOf(entry) - 1])];
  const end = entry.offset + entry.length;
  const indent = /\r?\n[ \t]*$/.exec(text.slice(0, entry.offset))?.[0].length ?? 0;
  const start = /^,?[ \t]*\r?\n/.test(text.slice(end)) ? entry.offset - indent : entry.offset;
  return applyEdits(text, [
    { offset: start, length: end - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}

function allowListOf(workspace: string | undefined): string[] {
  return workspace === undefined ? ['permissions', 'allow'] : ['repositories', workspace, 'allow'];
}

export function addSandboxEntry(
  paths: GeniePaths,
  workspace: string,
  { setting, value }: SandboxOpening,
): void {
  if (readUserSettings(paths).settings.repositories[workspace]?.sandbox[setting].includes(value)) return;
  edit(paths, (text) => appended(text, ['repositories', workspace, 'sandbox', setting], value));
}

/** The settings with one more entry in a list, which need not be there yet. */
function appended(text: string, names: string[], entry: string): string {
  const root = parseTree(text);
  const list = pathAsWritten(root, names);
  const isThere = root !== undefined && findNodeAtLocation(root, list)?.type === 'array';
  return applyEdits(
    text,
    isThere ? modify(text, [...list, -1], entry, FORMAT) : modify(text, list, [entry], FORMAT),
  );
}

/** Undefined removes the setting. */
export function setDatabaseUrl(paths: GeniePaths, url: string | undefined): void {
  edit(paths, (text) =>
    applyEdits(text, modify(text, pathAsWritten(parseTree(text), ['database', 'url']), url, FORMAT)),
  );
}

/** Changes the user's settings file, keeping its comments, spelling and line ends. */
function edit(paths: GeniePaths, change: (text: string) => string): void {
  // The file may be a link into the user's dotfiles.
  const file = canonical(paths.settings);
  const text = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
  replaceFile(file, change(parseTree(text) ? text : `${text}\n{}\n`).trimStart());
}

/** The keys as the user wrote them: nested or dotted, in any letter case. */
function pathAsWritten(object: Node | undefined, names: string[]): string[] {
  const keys = object?.children?.map((property) => String(property.children?.[0]?.value)) ?? [];
  for (let length = names.length; length > 0; length--) {
    const wanted = names.slice(0, length).join('.');
    // A repository's path is the one key whose letter case counts.
    const key = keys.findLast(
      (written) => written === wanted || written.toLowerCase() === wanted.replace(/^\/.*/s, ''),
    );
    if (object && key) return [key, ...pathAsWritten(findNodeAtLocation(object, [key]), names.slice(length))];
  }
  return names;
}
