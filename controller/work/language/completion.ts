import {
  CompletionItemKind,
  Range,
  TextEdit,
  type CompletionItem,
  type Position,
} from 'vscode-languageserver';
import { MAX_INLINE_LENGTH } from '../wishes/parser/blocks';
import { reachedFrom } from '../wishes/parser/graph';
import type { WishText } from './wish-text';

/** What has been typed of the list's last item. Prose, such as a remark in parentheses, is no item. */
const LAST_ITEM = /(?:^|[,+&]|\band\b) *((?:groups? +)?[\w.-]*)$/i;

/** The groups that a `depends-on` can still name: not its own, none twice, and none that would close a cycle. */
export function completionsAt(text: WishText, position: Position): CompletionItem[] {
  const list = text.listAt(position);
  if (!list || position.character > MAX_INLINE_LENGTH) return [];
  const written = text.textOf(list.line).slice(list.column, position.character);
  const typed = LAST_ITEM.exec(written)?.[1];
  if (typed === undefined || /\([^)]*$/.test(written)) return [];

  const start = position.character - typed.length;
  const end =
    position.character + (/^\w*/.exec(text.textOf(list.line).slice(position.character))?.[0].length ?? 0);
  const range = Range.create(position.line, start, position.line, end);
  const named = list.mentions.flatMap(({ column, groups }) => (column < start || column > end ? groups : []));
  const graph = new Map(text.groups.map(({ id, dependsOn }) => [id, new Set(dependsOn)]));
  const items = text.groups
    .filter(({ id }) => id !== list.group && !named.includes(id) && !reachedFrom(graph, [id]).has(list.group))
    .map(({ id, title }) => ({ label: `Group ${id}`, description: title, kind: CompletionItemKind.Module }));
  const none = { label: 'none', description: 'Starts at once', kind: CompletionItemKind.Keyword };
  return [...items, ...(written.trim() === typed.trim() ? [none] : [])].map(
    ({ label, description, kind }, index) => ({
      label,
      kind,
      labelDetails: { description },
      filterText: `${label} ${description}`,
      sortText: String(index).padStart(3, '0'),
      textEdit: TextEdit.replace(range, label),
    }),
  );
}
