import {
  MarkupKind,
  Range,
  SymbolKind,
  type DocumentSymbol,
  type Hover,
  type LocationLink,
  type Position,
} from 'vscode-languageserver';
import { groupLabel, groupOrder } from '../../../protocol/wishes';
import type { WishText } from './wish-text';

export function outlineOf(text: WishText): DocumentSymbol[] {
  return text.located.groupRanges.flatMap(({ line, endLine }) => {
    const group = text.groups.find((each) => each.line === line);
    if (!group) return [];
    return {
      name: groupLabel(group),
      detail: [groupOrder(group), group.provider && `on ${group.provider}`].filter(Boolean).join(', '),
      kind: SymbolKind.Module,
      range: Range.create(line - 1, 0, endLine - 1, text.textOf(endLine).length),
      selectionRange: text.rangeOfLine(line),
    };
  });
}

export function definitionsAt(text: WishText, position: Position): LocationLink[] {
  const mention = text.mentionAt(position);
  return (mention?.groups ?? []).map(({ line }) => ({
    originSelectionRange: mention?.range,
    targetUri: text.uri,
    targetRange: text.rangeOfLine(line),
    targetSelectionRange: text.rangeOfLine(line),
  }));
}

export function hoverAt(text: WishText, position: Position): Hover | null {
  const mention = text.mentionAt(position);
  if (!mention || mention.groups.length === 0) return null;
  const value = mention.groups.map(groupLabel).join('\n');
  return { range: mention.range, contents: { kind: MarkupKind.PlainText, value } };
}
