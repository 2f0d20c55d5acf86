import { applyEdits, findNodeAtLocation, modify, parseTree, type JSONPath, type Node } from 'jsonc-parser';
import { existsSync, readFileSync } from 'node:fs';
import { canonical, type GeniePaths } from '../../protocol/paths';
import { replaceFile } from '../support/files';
import { readUserSettings } from './reader';

/** Adds to `permissions.allow` in the user's settings file, keeping its comments, spelling and line ends. */
export function addAllowRules(paths: GeniePaths, rules: string[]): void {
  const known = readUserSettings(paths).settings.permissions.allow;
  // The file may be a link into the user's dotfiles.
  const file = canonical(paths.settings);
  let text = existsSync(file) ? new TextDecoder().decode(readFileSync(file)) : '';
  if (!parseTree(text)) text += '\n{}\n';
  const formattingOptions = { insertSpaces: true, tabSize: 2 };
  for (const rule of rules.filter((candidate) => !known.includes(candidate))) {
    const root = parseTree(text);
    const list = listPath(root);
    const edits =
      root && findNodeAtLocation(root, list)
        ? modify(text, [...list, -1], rule, { formattingOptions })
        : modify(text, list, [rule], { formattingOptions });
    text = applyEdits(text, edits);
  }
  replaceFile(file, text.trimStart());
}

/** The keys as the user wrote them: nested or dotted, in any letter case. */
function listPath(root: Node | undefined): JSONPath {
  const dotted = keyIn(root, 'permissions.allow');
  if (dotted) return [dotted];
  const group = keyIn(root, 'permissions') ?? 'permissions';
  return [group, keyIn(root && findNodeAtLocation(root, [group]), 'allow') ?? 'allow'];
}

function keyIn(object: Node | undefined, wanted: string): string | undefined {
  const keys = object?.children?.map((property) => String(property.children?.[0]?.value)) ?? [];
  return keys.find((key) => key.toLowerCase() === wanted);
}
