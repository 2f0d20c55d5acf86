import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath, type Node } from 'jsonc-parser';
import { existsSync, readFileSync } from 'node:fs';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import { replaceFile } from '../../support/files';
import { readUserSettings } from './reader';

const FORMAT = { formattingOptions: { insertSpaces: true, tabSize: 2 } };

export function addAllowRules(paths: GeniePaths, rules: string[]): void {
  const known = readUserSettings(paths).settings.permissions.allow;
  const addRule = (text: string, rule: string): string => {
    const root = parseTree(text);
    const list = pathAsWritten(root, 'permissions', 'allow');
    const edits =
      root && findNodeAtLocation(root, list)
        ? modify(text, [...list, -1], rule, FORMAT)
        : modify(text, list, [rule], FORMAT);
    return applyEdits(text, edits);
  };
  edit(paths, (text) => rules.filter((rule) => !known.includes(rule)).reduce(addRule, text));
}

/** Undefined removes the setting. */
export function setDatabaseUrl(paths: GeniePaths, url: string | undefined): void {
  edit(paths, (text) =>
    applyEdits(text, modify(text, pathAsWritten(parseTree(text), 'database', 'url'), url, FORMAT)),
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
function pathAsWritten(root: Node | undefined, groupName: string, name: string): JSONPath {
  const dotted = keyIn(root, `${groupName}.${name}`);
  if (dotted) return [dotted];
  const group = keyIn(root, groupName) ?? groupName;
  return [group, keyIn(root && findNodeAtLocation(root, [group]), name) ?? name];
}

function keyIn(object: Node | undefined, wanted: string): string | undefined {
  const keys = object?.children?.map((property) => String(property.children?.[0]?.value)) ?? [];
  return keys.find((key) => key.toLowerCase() === wanted);
}
